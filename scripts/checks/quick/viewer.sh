# The report's page in a browser
uses_package=yes
is_long=yes
. viewer/needs.sh

needs() {
  need_node_modules
  need_programs chromium:chromium firefox-esr:firefox-esr
}

run() { viewer/check browser; }
