# shellcheck shell=bash
# Written by Squelch for one session of Claude Code, and read by the shell of each command.
# It starts no process for a short, plain command. It succeeds only if the shell is to run $__squelch_rest.

# Our variables would be exported.
case $- in *a*) return 1 ;; esac
__squelch_cwd=$PWD
__squelch_script=${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}
__squelch_rest=

# An exit trap of the user's own is never replaced. Zsh lists its traps in no subshell, so they go to a file.
trap >>@TRAPS@ || return 1
IFS= read -r -d '' __squelch_traps <@TRAPS@
case $__squelch_traps in *EXIT*) return 1 ;; esac

# As arguments, these would make `pkill -f` find Squelch.
__squelch() {
  SQUELCH_SESSION=@SESSION@ SQUELCH_CWD=$__squelch_cwd SQUELCH_SCRIPT=$__squelch_script \
    @PINNED@ @BINARY@ record claude-code "$@"
}

# The output's length. Without /proc, as on macOS, only zsh can tell it without starting a process.
__squelch_measure() {
  IFS= read -r __squelch_at </proc/self/fdinfo/1 && return
  [ -n "${ZSH_VERSION-}" ] && zmodload -F zsh/stat b:zstat && zstat -A __squelch_at -f 1 +size
}

__squelch_exit() {
  if [ -z "$__squelch_rest" ] && __squelch_measure; then
    # shellcheck disable=SC2170
    [ "${__squelch_at##*[!0-9]}" -le @BUDGET@ ] && return
  fi
  (ulimit -c 0 && __squelch "$@" 0>&1 >/dev/null)
}
trap '{ __squelch_exit "$?" "$SECONDS" "${BASH_COMMAND:+${BASH_COMMAND:0:4}}" "_${_:0:3}" || :; } 2>/dev/null' EXIT

case $__squelch_script in
*"&& eval '"*[\;\|$'\n']*" pwd -P"* | *"&& eval '"*"&&"*"&& pwd -P"*)
  { eval "$(ulimit -c 0 && __squelch 0>&9 9>&-)"; } 9>&1
  ;;
esac
[ -n "$__squelch_rest" ]
