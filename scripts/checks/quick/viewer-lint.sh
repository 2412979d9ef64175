# Prettier, ESLint and tsc on the report's page
. viewer/needs.sh

needs() { need_node_modules; }

run() { viewer/check lint; }
