package dev.hashring.cli;

import static dev.hashring.testing.cli.Cli.VECTORS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShardCommandTest {
  private static final Path RING = VECTORS.resolve("golden/slots-defaults/ring.json");

  @Test
  void printsGoldenShardForArgumentAndKeyFile(@TempDir Path directory) throws IOException {
    String expected = Files.readAllLines(RING.resolveSibling("shards.tsv")).get(0) + "\n";
    String key = expected.substring(0, expected.indexOf('\t'));
    Path keyFile = Files.writeString(directory.resolve("keys.txt"), key + "\r\n");
    assertEquals(expected, Cli.run("shard", "-c", RING, "--size", 8, "--", key).assertSucceeds());
    assertEquals(
        expected, Cli.run("shard", "-c", RING, "--size", 8, "--keys", keyFile).assertSucceeds());
  }

  @Test
  void listsDownNodesButNotDrainedNodes() {
    String ring =
        "{\"nodes\": [{\"name\": \"a\", \"down\": true}, {\"name\": \"b\", \"weight\": 0}]}";
    assertEquals(
        "k\ta\n", Cli.runWithInput(ring, "shard", "-c", "-", "--size", 2, "k").assertSucceeds());
  }

  @Test
  void rejectsInvalidArguments() {
    Cli.run("shard", "-c", RING, "k").assertFails(2, "--size");
    Cli.run("shard", "-c", RING, "--size", 0, "k").assertFails(2, "--size must be at least 1");
    Cli.run("shard", "-c", RING, "--size", 2, "--keys", "-", "k")
        .assertFails(2, "mutually exclusive");
  }
}
