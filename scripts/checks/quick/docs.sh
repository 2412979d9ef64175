# NAMESPACE and man/ are what roxygen2 generates
uses_package=yes

needs() { need_r_packages roxygen2; }

run() {
  local wanted found
  wanted=$(sed -n 's/^RoxygenNote: *//p' DESCRIPTION)
  found=$(Rscript -e 'cat(format(packageVersion("roxygen2")))')
  [ "$found" = "$wanted" ] || skip "man/ was made by roxygen2 $wanted, and this is $found"
  copy_sources "$WORK"
  (cd "$WORK" && Rscript -e 'roxygen2::roxygenise(load_code = "installed")')
  diff -u NAMESPACE "$WORK/NAMESPACE"
  diff -ru man "$WORK/man"
}
