# Python packages for checks and baselines, kept apart from the system's.

# need_python_packages PACKAGE...: sets MPIPROF_PYTHON to a Python that has them, in target/ unless
# it already names the Python of another virtual environment.
need_python_packages() {
  if [ -z "${MPIPROF_PYTHON:-}" ]; then
    python3 -c 'import ensurepip' 2>/dev/null || apt_install "Python with venv" python3-venv
    export MPIPROF_PYTHON=$ROOT/target/python/bin/python
    [ -x "$MPIPROF_PYTHON" ] || python3 -m venv "$ROOT/target/python"
  fi
  "$MPIPROF_PYTHON" -m pip install -q --disable-pip-version-check "$@" >&2
}
