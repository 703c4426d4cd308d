package dev.hashring.cli;

import dev.hashring.core.store.ConsistentHashNode;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --ttl} option. */
final class TtlOption {
  @Option(names = "--ttl", paramLabel = "SECONDS", description = "Expire after this many seconds.")
  @Nullable Double seconds;

  void putAll(ConsistentHashNode store, Map<String, byte[]> values) {
    if (seconds == null) {
      store.putAll(values);
    } else {
      store.putAll(values, Duration.ofMillis((long) Math.ceil(seconds * 1000)));
    }
  }
}
