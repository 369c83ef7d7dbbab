# shellcheck shell=sh disable=SC3028,SC3045,SC3054
# What a marked line calls. Each function runs in a subshell, so that it can change nothing in the line's own shell.

# A step that was taken ends with 77. Even an empty file ends with 0.
__squelch_step() {
  ulimit -c 0
  SQUELCH_RECORDING=@FOLDER@ @BINARY@ record "$@"
  [ $? = 77 ] && return
  # With a step missing, the recording would mislead.
  true >|@VOID@
  return 1
}

# Notes that step $1 starts here, with the statuses of the one before, and returns the status that it found.
__squelch_mark() {
  set -- "$1" "$?" "${PIPESTATUS-}${ZSH_VERSION:+${pipestatus[1]}}"
  __squelch_step mark @STREAM@ "$@" || :
  return "$2"
}

# Passes a job's output on to its filter, and copies it.
__squelch_tap() {
  __squelch_step tap "$@" || command -p cat || :
}

__squelch_marked_line() {
  printf %s @MARKED@
}

# Whether the shell reads and runs a line in the usual way.
__squelch_is_plain() {
  case $- in *[aervx]*) return 1 ;; esac
  case ${BASH_VERSION:+$-} in *[ET]*) return 1 ;; esac
  case $(alias -- @PROGRAMS@) in *[\;\&\|#]*) return 1 ;; esac
}

# Under pipefail, a job that loses its reader fails the line, and a copy in between could tip that.
__squelch_may_lose_reader() {
  # shellcheck disable=SC2216
  false | true && __squelch_is_plain
}

# Under `set -a`, bash has just exported these.
[ -z "${BASH_VERSION-}" ] || export -nf __squelch_step __squelch_mark __squelch_tap __squelch_marked_line \
  __squelch_is_plain __squelch_may_lose_reader
