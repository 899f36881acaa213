# shellcheck shell=bash
# Sourced by scripts/dev: finds or installs QGIS and the tools, outside the clone.

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(dirname "$scripts")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/spatial-outliers

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }

conda_program() {
    command -v micromamba || command -v mamba || command -v conda
}

# apt_install PACKAGE...: asks first, unless SPATIAL_OUTLIERS_YES=1.
apt_install() {
    local missing=() package answer sudo=()
    command -v apt-get >/dev/null ||
        fail "Install micromamba, or your system's equivalents of: $*"
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "${SPATIAL_OUTLIERS_YES:-}" != 1 ]; then
        say "These system packages are missing: ${missing[*]}"
        [ -t 0 ] || fail "Install them, or run this again with SPATIAL_OUTLIERS_YES=1."
        read -r -p "Install them with apt-get? [y/N] " answer
        [[ $answer == [yY]* ]] || fail "Nothing was installed."
    fi
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -q >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -q --no-install-recommends "${missing[@]}" >&2
}

# pip_install ENVIRONMENT REQUIREMENTS [PIN...]: does nothing while the requirements are unchanged.
pip_install() {
    local stamp=$1/.requirements
    cmp -s "$2" "$stamp" && return
    say "Installing $(basename "$2") into $1"
    "$1/bin/python" -m pip install --quiet -r "$2" "${@:3}" >&2
    cp "$2" "$stamp"
}

# conda_install PREFIX DESCRIPTION PACKAGE...: does nothing the second time.
conda_install() {
    [ ! -e "$1/.ready" ] || return 0
    say "Installing $2 from conda-forge into $1"
    rm -rf "$1"
    "$(conda_program)" create --yes --quiet --prefix "$1" --override-channels -c conda-forge "${@:3}" >&2
    touch "$1/.ready"
}

use_conda_qgis() {
    local prefix=$cache/conda script
    # Without the sqlite pin the solver may pick a version that QGIS cannot load.
    conda_install "$prefix" "QGIS 3.44 (about 3 GB)" qgis=3.44 'sqlite>=3.45' numpy scipy matplotlib-base pip
    export CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH PYTHONNOUSERSITE=1
    set +u
    for script in "$prefix"/etc/conda/activate.d/{gdal,proj4,qgis}-activate.sh; do
        # shellcheck source=/dev/null
        . "$script"
    done
    set -u
    export PROJ_NETWORK=OFF # conda turns it on, which makes results depend on downloaded grids
    export QGIS_PROCESS=$prefix/bin/qgis_process
    pip_install "$prefix" "$scripts/requirements-test.txt"
}

use_system_qgis() {
    local venv=$cache/system pins
    if ! /usr/bin/python3 -c 'import ensurepip, matplotlib, qgis.core, scipy' 2>/dev/null ||
        [ ! -x /usr/bin/qgis_process ]; then
        apt_install qgis python3-qgis python3-scipy python3-matplotlib python3-venv fonts-dejavu-core
    fi
    [ -x "$venv/bin/pip" ] || /usr/bin/python3 -m venv --system-site-packages "$venv"
    export PATH=$venv/bin:/usr/bin:$PATH PYTHONPATH=/usr/share/qgis/python/plugins
    export PROJ_DATA=/usr/share/proj # Debian's pyproj would look for it inside the venv
    # Debian's wrapper passes a flag that the program does not know.
    QGIS_PROCESS=$(command -v qgis_process.bin || command -v qgis_process)
    export QGIS_PROCESS
    # pip must not replace numpy, which the system's GDAL bindings are built against, or bring a second PROJ.
    read -r -a pins < <(/usr/bin/python3 -c 'from importlib.metadata import version
print(*(f"{name}=={version(name)}" for name in ("numpy", "scipy", "pyproj")))')
    pip_install "$venv" "$scripts/requirements-test.txt" "${pins[@]}"
}

use_qgis() {
    mkdir -p "$cache"
    case ${SPATIAL_OUTLIERS_QGIS:-$(conda_program >/dev/null && echo conda || echo system)} in
    conda) use_conda_qgis ;;
    system) use_system_qgis ;;
    *) fail "SPATIAL_OUTLIERS_QGIS must be conda or system." ;;
    esac
}

# Names the folder of PostgreSQL's programs, with which the tests start a PostGIS server on loopback.
use_postgis() {
    local prefix=$cache/postgis
    if conda_program >/dev/null; then
        # PostgreSQL does not run as root, and the user that it runs as instead cannot read root's home.
        [ "$(id -u)" != 0 ] || prefix=/var/cache/spatial-outliers/postgis
        conda_install "$prefix" PostGIS postgis
        POSTGRES_PROGRAMS=$prefix/bin
    else
        apt_install postgresql postgresql-postgis
        POSTGRES_PROGRAMS=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    fi
    export POSTGRES_PROGRAMS
}

# own_environment NAME: installs requirements-NAME.txt into $cache/NAME.
own_environment() {
    local venv=$cache/$1
    [ -x "$venv/bin/pip" ] || (use_qgis && python -m venv "$venv")
    pip_install "$venv" "$scripts/requirements-$1.txt"
}

# The linters get an environment of their own, where the type stubs cannot shadow the real QGIS.
use_linters() {
    own_environment lint
    export PATH=$cache/lint/bin:$PATH
}

# Names a Python with Dask. It has an environment of its own, since Dask's Arrow must not meet GDAL's.
use_dask() {
    own_environment dask
    export DASK_PYTHON=$cache/dask/bin/python
}

# The package that holds the towns is large, and only their script needs it.
use_towns() {
    own_environment towns
    export PATH=$cache/towns/bin:$PATH
}

use_lakes() {
    conda_install "$cache/lakes" "Natural Earth" --no-deps cartopy_offlinedata=0.25.0
}

# Names a Python with PyQt6, which must not meet the Qt 5 of QGIS.
use_qt6() {
    own_environment qt6
    QT6_PYTHON=$cache/qt6/bin/python
}

# One temporary folder is the QGIS profile, the plugin folder and the import path.
use_throwaway_profile() {
    profile=$(mktemp -d)
    trap 'rm -rf "$profile"' EXIT
    mkdir -p "$profile/plugins" "$profile/profiles/default/QGIS"
    ln -s "$root" "$profile/plugins/spatial_outliers"
    printf '[PythonPlugins]\nspatial_outliers=true\n' | tee "$profile"/profiles/default/QGIS/QGIS{3,4}.ini >/dev/null
    export QGIS_CUSTOM_CONFIG_PATH=$profile QGIS_PLUGINPATH=$profile/plugins MYPYPATH=$profile/plugins
    export PYTHONPATH=$profile/plugins${PYTHONPATH:+:$PYTHONPATH}
    export QT_QPA_PLATFORM=offscreen XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$profile}
}
