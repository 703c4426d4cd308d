package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.cli.io.InputFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The keys of {@code locate} and {@code shard}: operands, {@code --keys} or standard input. */
final class KeySource {
  interface KeyConsumer {
    void accept(byte[] bytes, int offset, int length);
  }

  @Option(
      names = "--keys",
      paramLabel = "FILE",
      description = "Read keys from a UTF-8 file, one per line.")
  @Nullable Path keyFile;

  @Parameters(
      paramLabel = "KEY",
      description = "With no key and no --keys, standard input is read.")
  List<String> keys = new ArrayList<>();

  /** Passes each key to {@code action}, and stops reading when standard output is closed. */
  void forEachKey(CommandContext context, KeyConsumer action) {
    if (keys.isEmpty()) {
      // A progress bar would overwrite results that are printed to the same terminal.
      boolean showProgress = keyFile != null && !CommandLine.Help.Ansi.AUTO.enabled();
      context
          .openKeyFile(requireNonNullElse(keyFile, InputFiles.STDIN))
          .forEachKey(
              showProgress,
              key -> {
                action.accept(key.getBuffer(), key.getOffset(), key.getLength());
                return context.out.isWritable();
              });
    } else if (keyFile != null) {
      throw new IllegalArgumentException("KEY arguments and --keys are mutually exclusive");
    }
    for (String key : keys) {
      byte[] bytes = key.getBytes(UTF_8);
      action.accept(bytes, 0, bytes.length);
    }
  }
}
