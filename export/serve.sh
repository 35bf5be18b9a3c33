#!/bin/sh
# Usage: export/serve.sh FOLDER, where FOLDER holds the numbered versions.
# Serves them as the model "gvae" to this machine alone: gRPC on 8500, REST on 8501.
set -eu
versions=$(cd "${1:?Give the folder that holds the numbered versions.}" && pwd)
configs=$(cd "$(dirname "$0")" && pwd)
exec docker run --rm -p 127.0.0.1:8500:8500 -p 127.0.0.1:8501:8501 \
  -v "$versions:/models/gvae:ro" -v "$configs:/config:ro" tensorflow/serving \
  --model_config_file=/config/models.config \
  --enable_batching --batching_parameters_file=/config/batching.config
