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
cuda_specification() {
  sed 's/=cpu_generic/=cuda/; /libopenblas/d; s/python=3.12/python=3.13/; s/gxx=15/gxx=14/' "$1"
  printf '  - %s\n' cuda-version=12.9 cuda-nvcc cuda-cudart-dev cuda-nvrtc-dev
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

create_environment() (
  exec 9>"$cache/lock" >&2
  flock 9
  [[ -f $SPARE_ENV/.complete ]] && return
  local tool
  tool=$(package_manager) || exit 1
  echo "Installing the compiler and libraries into $SPARE_ENV. This happens once."
  rm -rf "$SPARE_ENV"
  echo "$1" >"$SPARE_ENV.yml"
  # Lets SPARE_CUDA=1 build on a machine that has no driver.
  nvidia-smi --list-gpus >/dev/null 2>&1 || export CONDA_OVERRIDE_CUDA=12.9
  "$tool" env create --yes --quiet --prefix "$SPARE_ENV" --file "$SPARE_ENV.yml"
  touch "$SPARE_ENV/.complete"
)

activate_environment() {
  local root=$1 specification
  if wants_cuda; then
    specification=$(cuda_specification "$root/environment.yml")
  else
    specification=$(cat "$root/environment.yml")
  fi
  mkdir -p "$cache"
  SPARE_ENV=$cache/env-$(grep -v '^ *#' <<<"$specification" | sha256sum | cut -c1-12)
  [[ -f $SPARE_ENV/.complete ]] || create_environment "$specification"
  export SPARE_ENV PATH=$SPARE_ENV/bin:$PATH
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}
