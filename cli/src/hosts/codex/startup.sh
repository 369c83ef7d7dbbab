# shellcheck shell=bash
# Written by `squelch install codex`, and removed by `squelch uninstall codex`.
# bash reads this file as BASH_ENV, and zsh through a line in .zshenv, after Codex has approved the command.

# Hands "SHELL FLAGS LINE" to Squelch, or returns. The shell that Codex starts leads a process group, or is the first in
# a sandbox. Any other may be writing into a pipe.
__squelch_run() {
  if [ -n "${CODEX_THREAD_ID-}" ] && { [ "$PPID" = 1 ] || kill -s 0 -- "-$$" 2>/dev/null; }; then
    # A binary that is empty or cut short would take the command's place and run nothing.
    [ -n "$({ ulimit -c 0; @PROGRAM@ --version; :; } 2>/dev/null)" ] || return 0
    # As arguments, these would make `pkill -f` find Squelch.
    export SQUELCH_CODEX_SHELL="$1" SQUELCH_CODEX_FLAGS="$2" SQUELCH_CODEX_LINE="$3"
    builtin exec @PROGRAM@ codex-shell
  fi
}

__squelch=${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}
case $__squelch in
__CODEX_SNAPSHOT_*)
  # This shell restores Codex's snapshot and ends in `exec SHELL -c LINE`. Stepping in there saves starting a shell.
  exec() {
    if [ $# = 3 ] && [ "$2" = -c ]; then __squelch_run "$@"; fi
    builtin exec "$@"
  }
  ;;
*__CODEX_SNAPSHOT_* | */shell_snapshots/*)
  # The same in a form that is not known. The command's own shell comes here next.
  ;;
*)
  if [ -n "$__squelch" ] && [ $# = 0 ]; then
    if { [ -n "${BASH_VERSION-}" ] && shopt -q login_shell; } || [[ -o login ]]; then
      __squelch_run "${ZSH_ARGZERO-$0}" -lc "$__squelch"
    else
      __squelch_run "${ZSH_ARGZERO-$0}" -c "$__squelch"
    fi
  fi
  unset -f __squelch_run
  # Your own BASH_ENV, expanded as bash would have expanded it.
  if [ -n "${BASH_VERSION-}" ] && [ -n "${SQUELCH_BASH_ENV-}" ]; then
    __squelch=${SQUELCH_BASH_ENV//\"/\\\"}
    eval "__squelch=\"${__squelch/#\~\//\$HOME/}\""
    # shellcheck disable=SC1090
    [ ! -r "$__squelch" ] || . "$__squelch"
  fi
  ;;
esac
unset __squelch
