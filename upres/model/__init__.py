"""Model files and the `upres-model` command. docs/networks.md defines the graph that they hold."""
