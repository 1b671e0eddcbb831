#!/bin/sh
# Tells how this PPW was built, and how to build against it.
features='@FEATURES@'

usage() {
    cat <<'TEXT'
Usage: ppw-config OPTION... [COMPONENT]
Tells where PPW is installed, what it was built with, and the flags for building against it.
Each option prints one line.

Options:
  --version              The bare version, MAJOR.MINOR
  --cflags               The compiler's flags for COMPONENT
  --libs                 The linker's flags for COMPONENT
  --prefix               The folder that PPW is installed under
  --bindir               The programs' folder
  --includedir           The folder of ppw.h
  --libdir               The folder of libpshwpc
  --probedir             The folder from which ppw-agent loads probes
  --docdir               The manual's folder
  --features             The optional parts that were built
  --has=FEATURE          Print nothing; fail unless it was built
                         One of: gui, openmpi, mpich, otf2, ctf, libpfm, papi, html-manual
  --configure-options    The arguments that configure was given
  -h, --help             Show this help

Components:
  ppw                    ppw.h, whose calls do nothing unless a wrapper compiles them (the default)
  ppw-record             ppw.h, whose calls ppwrun records although no wrapper was used
  pshwpc                 PerfSuite's libpshwpc
  ppw-probe              ppw_probe.h, for a probe of ppw-agent

Examples:
  cc solver.c $(ppw-config --cflags)
  cc counted.c $(ppw-config --cflags --libs pshwpc) -Wl,-rpath,$(ppw-config --libdir)
  ppw-config --has=mpich || echo "MPICH's calls will not be recorded"

Exit status: 0 done, 1 the feature is missing, 2 wrong usage.
TEXT
}

refuse() {
    printf "ppw-config: %s. Try 'ppw-config --help'.\n" "$1" |
        tr '\001-\011\013-\037\177' '[?*]' >&2
    exit 2
}

# A field of the component's pkg-config file, which holds no variables.
field() {
    sed -n "s/^$1: *//p" "@pkgconfigdir@/$component.pc"
}

component=ppw asked=''
for word; do
    case $word in
    -h | --help) usage; exit ;;
    ppw | ppw-record | pshwpc | ppw-probe) component=$word ;;
    -*) asked=yes ;;
    *) refuse "there is no component '$word'" ;;
    esac
done
[ -n "$asked" ] || refuse "give an option"

for word; do
    case $word in
    --version) echo '@VERSION@' ;;
    --cflags) field Cflags ;;
    --libs) field Libs ;;
    --prefix) echo '@prefix@' ;;
    --bindir) echo '@bindir@' ;;
    --includedir) echo '@pkgincludedir@' ;;
    --libdir) echo '@libdir@' ;;
    --probedir) echo '@pkglibdir@/probes' ;;
    --docdir) echo '@docdir@' ;;
    --features) echo "$features" ;;
    --has=*)
        usage | sed -n 's/,//g; s/.*One of://p' | tr ' ' '\n' | grep . | grep -qxF -e "${word#*=}" ||
            refuse "there is no feature '${word#*=}'"
        case " $features " in *" ${word#*=} "*) ;; *) exit 1 ;; esac
        ;;
    --configure-options)
        cat <<'TEXT'
@CONFIGURE_OPTIONS@
TEXT
        ;;
    -*) refuse "there is no option $word" ;;
    esac
done
