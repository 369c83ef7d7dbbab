# Written by `squelch install codex`, and removed by `squelch uninstall codex`.
# bash reads this file as BASH_ENV, and zsh through a line in .zshenv, after Codex has approved the command.

__squelch=${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}
case $__squelch in
*__CODEX_SNAPSHOT* | */shell_snapshots/*)
  # This shell only restores Codex's snapshot, and then starts the command's own.
  ;;
*)
  # The command's shell leads a process group, or is the first in a sandbox. Any other may be writing into a pipe.
  if [ -n "$__squelch" ] && [ -n "${CODEX_TOOL_CALL_ID-}" ] && [ $# = 0 ] && [ -x @PROGRAM@ ] &&
    { [ "$PPID" = 1 ] || kill -s 0 -- "-$$" 2>/dev/null; }; then
    if [ -n "${BASH_VERSION-}" ]; then shopt -q login_shell; else [[ -o login ]]; fi &&
      exec @PROGRAM@ codex-shell -- "${ZSH_ARGZERO-$0}" -lc "$__squelch"
    exec @PROGRAM@ codex-shell -- "${ZSH_ARGZERO-$0}" -c "$__squelch"
  fi
  # Your own BASH_ENV, expanded as bash would have expanded it.
  if [ -n "${BASH_VERSION-}" ] && [ -n "${SQUELCH_BASH_ENV-}" ]; then
    eval "__squelch=\"${SQUELCH_BASH_ENV/#\~\//\$HOME/}\""
    [ ! -r "$__squelch" ] || . "$__squelch"
  fi
  ;;
esac
unset __squelch
