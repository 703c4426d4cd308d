package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.cli.io.LineReader;
import dev.hashring.cli.report.Numbers;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "load",
    description = "Store the lines of standard input, each a key, a tab and a value.",
    footer = "%nExample:%n  ring store load -c ring.json < users.tsv")
final class LoadCommand extends StoreCommand {
  private static final int MAX_BATCH_KEYS = 4000;
  private static final int MAX_BATCH_BYTES = 2 << 20;

  private final Map<String, byte[]> batch = new LinkedHashMap<>();
  private long batchBytes;
  private long lineCount;

  @Mixin TtlOption ttl = new TtlOption();

  LoadCommand(CommandContext context) {
    super(context);
  }

  @Override
  int run(ConsistentHashNode store, RingConfig config) {
    try {
      context.in.forEachLine(
          () -> flush(store),
          line -> {
            addToBatch(line);
            if (batch.size() == MAX_BATCH_KEYS || batchBytes >= MAX_BATCH_BYTES) {
              flush(store);
            }
          });
    } finally {
      flush(store); // After an invalid line, exactly the earlier lines are stored.
    }
    context.out.printLine("Loaded " + Numbers.formatCount(lineCount, "key") + ".");
    return Main.EXIT_SUCCESS;
  }

  private void addToBatch(LineReader line) {
    int endIndex = line.getOffset() + line.getLength();
    int tabIndex = line.getOffset();
    while (tabIndex < endIndex && line.getBuffer()[tabIndex] != '\t') {
      tabIndex++;
    }
    if (tabIndex == endIndex) {
      throw line.createException("no tab between key and value; the lines before it are stored");
    }
    batch.put(
        new String(line.getBuffer(), line.getOffset(), tabIndex - line.getOffset(), UTF_8),
        Arrays.copyOfRange(line.getBuffer(), tabIndex + 1, endIndex));
    batchBytes += line.getLength();
    lineCount++;
  }

  private void flush(ConsistentHashNode store) {
    try {
      ttl.putAll(store, batch);
    } catch (IllegalArgumentException batchFailure) {
      // The whole batch was rejected. Store the lines before the invalid one, and fail on that.
      batch.forEach((key, value) -> ttl.putAll(store, Map.of(key, value)));
      throw batchFailure;
    } finally {
      batch.clear();
      batchBytes = 0;
    }
  }
}
