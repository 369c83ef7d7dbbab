# shellcheck shell=bash
# Written by Squelch. It lets a line that a hook has announced be recorded while it runs.
# Bash reads it as BASH_ENV, and zsh as the .zshenv in ZDOTDIR. Either then starts anew, with the user's own value of that.

# A binary that is empty or cut short would take the command's place and run nothing.
__squelch_works() {
  [ -n "$({ ulimit -c 0; @BINARY@ --version; :; } 2>/dev/null)" ]
}

# As arguments, these would make `pkill -f` find Squelch.
__squelch_start() {
  SQUELCH_RECORDING=@FOLDER@ SQUELCH_SHELL=$1 SQUELCH_SHELL_NAME=$2 SQUELCH_SCRIPT=$3 exec @BINARY@ record run
}

if [ -n "${ZSH_VERSION-}" ]; then
  if [ -n "${SQUELCH_OWN_ZDOTDIR-}" ]; then ZDOTDIR=$SQUELCH_OWN_ZDOTDIR; else unset ZDOTDIR; fi
  unset SQUELCH_OWN_ZDOTDIR
  if [[ -n ${ZSH_EXECUTION_STRING-} && ! -o login && ! -o interactive ]] && __squelch_works; then
    __squelch_start "$ZSH_ARGZERO" "$ZSH_ARGZERO" "$ZSH_EXECUTION_STRING"
  fi
  unset -f __squelch_works __squelch_start
  # shellcheck disable=SC1090,SC1091
  if [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then . "${ZDOTDIR:-$HOME}/.zshenv"; fi
else
  if [ -n "${SQUELCH_OWN_BASH_ENV-}" ]; then BASH_ENV=$SQUELCH_OWN_BASH_ENV; else unset BASH_ENV; fi
  unset SQUELCH_OWN_BASH_ENV
  for __squelch_waiting in @FOLDER@/*/@WAITING@; do :; done
  # Only a plain `bash -c` starts anew, since no other option could be handed on.
  if [ -e "$__squelch_waiting" ] && [ "$-:$#" = hBc:0 ] && ! shopt -q login_shell && __squelch_works; then
    shopt -s execfail
    __squelch_start "$BASH" "$0" "$BASH_EXECUTION_STRING"
    shopt -u execfail
  fi
  unset -f __squelch_works __squelch_start
  # The user's own file, expanded as bash would have expanded it.
  if [ -n "${BASH_ENV-}" ]; then
    __squelch_own=${BASH_ENV//\"/\\\"}
    eval "__squelch_own=\"${__squelch_own/#\~\//\$HOME/}\""
    # shellcheck disable=SC1090,SC2154
    [ ! -r "$__squelch_own" ] || . "$__squelch_own"
  fi
  unset __squelch_waiting __squelch_own
fi
