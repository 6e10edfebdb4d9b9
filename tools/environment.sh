# shellcheck shell=bash
# Creates and activates the conda environment of environment.yml. Sourced by ./run.
#
# Environments are kept in SPARE_CACHE_DIR, named by their contents, so checkouts share them and a
# change to environment.yml makes a new one.

cache=${SPARE_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/spare}
micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0

wants_cuda() {
  case "${SPARE_CUDA:-}" in
    0) return 1 ;;
    1) return 0 ;;
    "") nvidia-smi --list-gpus >/dev/null 2>&1 ;;
    *)
      echo "SPARE_CUDA must be 0 or 1, not '$SPARE_CUDA'." >&2
      exit 2
      ;;
  esac
}

# Prints environment.yml with LibTorch's CUDA build, and the parts of CUDA that CMake needs for it.
# That build comes with MKL and for Python 3.13, and its nvcc refuses a GCC above 14.
# conda-forge has no grpcio-tools for that Python.
cuda_specification() {
  sed 's/=cpu_generic/=cuda/; /libopenblas\|grpcio-tools/d; s/python=3.12/python=3.13/; s/gxx=15/gxx=14/' "$1"
  printf '  - %s\n' cuda-version=12.9 cuda-nvcc cuda-cudart-dev cuda-nvrtc-dev pip 'pip: [grpcio-tools]'
}

# Prints the path of micromamba, mamba or conda, fetching the first if there is none.
package_manager() {
  command -v micromamba || command -v mamba || command -v conda || {
    local tool=$cache/micromamba
    if [[ ! -x $tool ]]; then
      local url
      url=$micromamba_release/micromamba-linux-$(uname -m | sed 's/x86_64/64/')
      echo "Fetching $url" >&2
      if ! curl -fsSL -o "$tool.part" "$url" ||
        [[ $(curl -fsSL "$url.sha256") != "$(sha256sum <"$tool.part" | cut -d' ' -f1)"* ]]; then
        echo "Could not fetch micromamba. Put micromamba, mamba or conda on PATH and try again." >&2
        return 1
      fi
      chmod +x "$tool.part"
      mv "$tool.part" "$tool"
    fi
    echo "$tool"
  }
}

# Arguments: a folder, and the text of an environment file.
create_environment() (
  exec 9>"$cache/lock" >&2
  flock 9
  [[ -f $1/.complete ]] && return
  local tool
  tool=$(package_manager) || exit 1
  echo "Installing packages from conda-forge into $1. This happens once."
  rm -rf "$1"
  echo "$2" >"$1.yml"
  # Lets SPARE_CUDA=1 build on a machine that has no driver.
  nvidia-smi --list-gpus >/dev/null 2>&1 || export CONDA_OVERRIDE_CUDA=12.9
  "$tool" env create --yes --quiet --prefix "$1" --file "$1.yml" || {
    echo "That failed. To see why, run: $tool env create --prefix $1 --file $1.yml"
    exit 1
  }
  touch "$1/.complete"
)

# Sets the variable named by $1 to the folder of the environment that the text $2 describes.
find_environment() {
  local folder
  mkdir -p "$cache"
  folder=$cache/env-$(grep -v '^ *#' <<<"$2" | sha256sum | cut -c1-12)
  [[ -f $folder/.complete ]] || create_environment "$folder" "$2"
  export "$1=$folder"
}

activate_environment() {
  local root=$1 specification
  if wants_cuda; then
    specification=$(cuda_specification "$root/environment.yml")
  else
    specification=$(cat "$root/environment.yml")
  fi
  find_environment SPARE_ENV "$specification"
  export PATH=$SPARE_ENV/bin:$PATH CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}
