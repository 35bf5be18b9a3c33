"""The commands. They import TensorFlow only once their flags have proved sound."""
