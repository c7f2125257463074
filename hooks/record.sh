# Usage: coherency_record EVENT [GIT'S ARGUMENTS]. It always succeeds, and works with an empty PATH.
coherency_record() (
    set +eu
    # Installed by @INSTALLER@.
    python=@PYTHON@

    # Save a start of Python where there can be nothing to record.
    if [ -z "$COHERENCY_PROBE" ]; then
        case $1 in
        post-checkout)
            # A checkout of files moves no commit. pre-commit's stash makes one, too.
            [ "$4" = 0 ] || [ -n "$_PRE_COMMIT_SKIP_POST_CHECKOUT" ] && exit 0 ;;
        post-commit | post-rewrite)
            [ "$2" != rebase ] && [ -d "${GIT_DIR:-.git}/rebase-merge" ] && exit 0 ;;
        post-receive)
            pushed=
            while read -r _ _ ref; do
                case $ref in refs/heads/*) pushed=branch ;; *) pushed=${pushed:-other} ;; esac
            done
            [ "$pushed" = other ] && exit 0 ;;
        esac
    fi
    exec </dev/null

    # A relative entry would find a program inside the repository.
    rest=$PATH: absolute=
    while [ -n "$rest" ]; do
        case $rest in /*) absolute=${absolute:+$absolute:}${rest%%:*} ;; esac
        rest=${rest#*:}
    done
    PATH=${absolute:-/usr/bin:/bin}

    attempt() {
        said=$("$@" 2>&1) || return
        [ -z "$said" ] || printf '%s\n' "$said" >&2
        exit 0
    }
    # -E and -P keep PYTHON* variables and the repository's files from deciding what is imported.
    attempt "$python" -E -P -c 'from coherency_hooks.base.process import run_and_exit as run; run("coherency_hooks.githooks.entry")' "$@"
    cause="$python ended with status $?: ${said##*
}"
    unset PYTHONPATH PYTHONHOME PYTHONINSPECT PYTHONUSERBASE PYTHONWARNINGS PYTHONPYCACHEPREFIX
    attempt coherency hook "$@"

    # Git's own output stays clean; `coherency doctor` shows this.
    if [ -n "$COHERENCY_PROBE" ]; then
        printf '%s\n' "$cause" >&2
    else
        exec 2>/dev/null
        folder=$(git rev-parse --git-common-dir) && folder=$folder/coherency/failures &&
            command -p mkdir -p "$folder" && printf '%.2000s\n' "$cause" >"$folder/$1"
    fi
    exit 0
)
