#!/bin/sh
# `coherency init` writes this file, and the hooks in your agents' settings run it with the agent's name.
# They run in every project, so Python is started only if the payload may name a clone where `init` ran.
set +eu
set -f

# Whether the folder may lie in such a clone. In any doubt it says yes, and Python decides.
may_be_enrolled() {
    cd -P "$1" || return 0
    folder=$PWD
    while :; do
        git_dir=$folder/.git
        if [ -f "$git_dir" ]; then
            IFS= read -r git_dir <"$git_dir"
            git_dir=${git_dir#gitdir: }
            case $git_dir in /*) ;; *) git_dir=$folder/$git_dir ;; esac
            [ ! -d "$git_dir" ] || [ -d "$git_dir/../../@MARKERS@" ] && return 0
        fi
        [ -d "$git_dir/@MARKERS@" ] && return 0
        [ -n "$folder" ] || return 1
        folder=${folder%/*}
    done
}

is_elsewhere() {
    members='"(cwd|workspace_roots)" *: *("[^"]*"|\[[^]]*\])'
    named=$(printf %s "$payload" | LC_ALL=C command -p grep -aoE "$members")
    case $named in *\\*) return 1 ;; esac
    elsewhere=
    IFS='"'
    for each in $named; do
        case $each in /*)
            may_be_enrolled "$each" && return 1
            elsewhere=yes
            ;;
        esac
    done
    [ -n "$elsewhere" ] && [ -z "$GIT_WORK_TREE" ]
}

start=$PWD
payload=$(command -p cat)
is_elsewhere && exit 0
unset IFS
cd /
export HOME=@HOME@
for python in @PYTHONS@; do
    # -E and -P keep PYTHON* variables and the repository's files from deciding what is imported.
    if answer=$(printf %s "$payload" | "$python" -E -P -c @CODE@ "$1" "$start"); then
        [ -z "$answer" ] || printf '%s\n' "$answer"
        break
    fi
done
exit 0
