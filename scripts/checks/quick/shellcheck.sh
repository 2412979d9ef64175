# ShellCheck on all shell code
needs() { need_programs shellcheck:shellcheck; }

run() {
  grep -rlE --null --exclude-dir={target,node_modules,.git} --exclude='*.*md' '^#!.*[/ ](ba)?sh$' . |
    xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR --check-sourced
  # scripts/test reads `uses_package`, which ShellCheck takes for unused.
  shellcheck --shell=bash --external-sources --check-sourced --exclude=SC2034 scripts/checks/*/*.sh
}
