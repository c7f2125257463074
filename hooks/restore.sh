# Git LFS rewrites and deletes these hooks. Git runs this one before any of them, so ours are put back in time.
for coherency_event in @EVENTS@; do
    if [ ! -e "${0%/*}/$coherency_event" ] || [ "${0%/*}/$coherency_event" -nt "$0" ]; then
        @CALL@
        break
    fi
done
