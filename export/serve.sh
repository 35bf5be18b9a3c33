#!/bin/sh
# Usage: export/serve.sh FOLDER, where FOLDER holds the numbered versions.
# Serves them as the model "gvae" to this machine alone: gRPC on 8500, REST on 8501.
set -eu
versions=$(cd "${1:?Give the folder that holds the numbered versions.}" && pwd)
configs=$(cd "$(dirname "$0")" && pwd)
# The image's entry point is a shell, which as process 1 would ignore Ctrl-C without --init.
exec docker run --rm --init -p 127.0.0.1:8500:8500 -p 127.0.0.1:8501:8501 \
  -v "$versions:/models/gvae:ro" -v "$configs:/config:ro" tensorflow/serving:2.21.0 \
  --model_config_file=/config/models.config \
  --enable_batching --batching_parameters_file=/config/batching.config
