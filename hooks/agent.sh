#!/bin/sh
# `coherency init` writes this file, and the hooks in your agents' settings run it with the agent's name.
# They run in every project, so Python is started only if the payload may name a clone where `init` ran,
# or its session holds something in one.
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

# The values of some members of the payload, each on a line, with their JSON escapes.
values() {
    printf %s "$payload" | LC_ALL=C command -p grep -aoE "\"($1)\" *: *(\"([^\"\\]|\\\\.)*\"|\\[[^]]*\\])"
}

# Whether a word of a tool's arguments may be a path in such a clone.
may_lead_there() {
    case $1 in
    '~/'*) set -- "$HOME${1#\~}" ;;
    /*) ;;
    *) set -- "$base/$1" ;;
    esac
    [ -d "$1" ] || set -- "${1%/*}/"
    [ "$1" != "$base/" ] && [ -d "$1" ] && may_be_enrolled "$1"
}

is_elsewhere() {
    directories='cwd|workspace_roots' sessions='session_id|conversation_id'
    named=$(values "$directories|$sessions|command|patch|input|[a-z_]*(path|file|dir|directory)")
    base= arguments=
    IFS='
'
    for line in $named; do
        case $line in
        '"transcript_path"'*) ;;
        '"session_id"'* | '"conversation_id"'*)
            id=${line%\"}
            id=${id##*\"}
            # A session that holds something anywhere has a folder. That of an unusual id has another name.
            case $id in *[!A-Za-z0-9_-]*) return 1 ;; ?*) [ -e @SESSIONS@/"$id" ] && return 1 ;; esac
            ;;
        '"cwd"'* | '"workspace_roots"'*)
            case $line in *\\*) return 1 ;; esac
            IFS='"'
            for each in $line; do
                case $each in /*)
                    may_be_enrolled "$each" && return 1
                    base=${base:-$each}
                    ;;
                esac
            done
            ;;
        *\\u*) return 1 ;;
        *) arguments="$arguments ${line#*:}" ;;
        esac
    done
    [ -n "$base" ] && [ -z "$GIT_WORK_TREE" ] && [ ${#arguments} -lt 20000 ] || return 1
    # First the quoted parts, which may have spaces, and then each word.
    for IFS in "\"'\\" "\"'\\ ;&|()<>="; do
        for each in $arguments; do
            [ -n "$each" ] && may_lead_there "$each" && return 1
        done
    done
    return 0
}

start=$PWD
export HOME=@HOME@
payload=$(command -p cat)
is_elsewhere && exit 0
unset IFS
cd /
for python in @PYTHONS@; do
    # -E and -P keep PYTHON* variables and the repository's files from deciding what is imported.
    if answer=$(printf %s "$payload" | "$python" -E -P -c @CODE@ "$1" "$start"); then
        [ -z "$answer" ] || printf '%s\n' "$answer"
        break
    fi
done
exit 0
