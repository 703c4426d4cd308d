package dev.hashring.cli;

import dev.hashring.cli.io.InputFiles;
import dev.hashring.cli.io.KeyFile;
import dev.hashring.cli.io.StandardError;
import dev.hashring.cli.io.StandardOutput;
import dev.hashring.core.config.RingConfig;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;

/** The state that all subcommands share: the standard streams and the plugin loader. */
final class CommandContext {
  final InputFiles in;
  final StandardOutput out;
  final StandardError err;
  final PluginJarLoader pluginLoader = new PluginJarLoader();

  CommandContext(InputStream in, OutputStream out, OutputStream err) {
    this.out = new StandardOutput(out);
    this.err = new StandardError(err);
    this.in = new InputFiles(in, this.out, this.err);
  }

  /** Reads {@code ringFile}, or standard input if it is {@code -}. */
  RingConfig readRingConfig(Path ringFile) {
    RingConfig config =
        InputFiles.isStdin(ringFile)
            ? RingConfig.read(in.acquireStdin(), InputFiles.getDisplayName(ringFile))
            : RingConfig.read(ringFile);
    return config.withPlugins(pluginLoader.loadPlugins());
  }

  KeyFile openKeyFile(Path keyFile) {
    return new KeyFile(keyFile, in, err);
  }
}
