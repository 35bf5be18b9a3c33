"""The data sets that `--dataset` names, each as a tensorflow-datasets builder."""
