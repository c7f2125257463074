# Usage: coherency_chain EVENT [GIT'S ARGUMENTS]. Runs the hook that was here before, if any.
#
# It keeps its name, in a folder beside this one that links to everything else here. So it still finds
# its event in $0, its helpers beside $0 and, if it is a relative symlink, its target.
coherency_chain() (
    here=${0%/*}
    here=${here%/}
    kept=$here.before-coherency
    hook=$kept/$1
    shift
    [ -f "$hook" ] || [ -L "$hook" ] || exit 0
    for file in "$here"/* "$here"/.[!.]*; do
        name=${file##*/}
        case $name in
        *.sample | post-checkout | post-merge | post-commit | post-rewrite | post-receive) continue ;;
        esac
        if [ -e "$file" ] && [ ! -e "$kept/$name" ]; then
            command -p ln -s "../${here##*/}/$name" "$kept/$name" 2>/dev/null
        fi
    done
    [ -f "$hook" ] && [ -x "$hook" ] || exit 0
    exec "$hook" "$@"
)

coherency_main() {
    if [ -n "${COHERENCY_PROBE-}" ]; then
        coherency_record "$@"
        exit 0 # `coherency doctor` is asking, and nobody else's commands may run
    elif [ "$1" = post-receive ]; then
        # Both need standard input. The dot keeps its last newline.
        coherency_input=$(command -p cat && echo .)
        printf %s "${coherency_input%.}" | coherency_record "$@"
        printf %s "${coherency_input%.}" 2>/dev/null | coherency_chain "$@"
    else
        coherency_record "$@"
        coherency_chain "$@"
    fi
}
