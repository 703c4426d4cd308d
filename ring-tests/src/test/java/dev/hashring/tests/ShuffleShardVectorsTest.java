package dev.hashring.tests;

import static dev.hashring.testing.cli.Cli.VECTORS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;

/** The expected shards come from a Python port of {@code docs/placement.md}. */
class ShuffleShardVectorsTest {
  private static final int SHARD_SIZE = 8;

  @Test
  void libraryAndCommandMatchGoldenShards() throws IOException {
    List<Path> files;
    try (Stream<Path> paths = Files.walk(VECTORS.resolve("golden"))) {
      files = paths.filter(path -> path.endsWith("shards.tsv")).toList();
    }
    assertEquals(12, files.size());
    for (Path file : files) {
      Path ringFile = file.resolveSibling("ring.json");
      ConsistentHash<String> ring = RingConfig.read(ringFile).ring(Member::name);
      StringBuilder input = new StringBuilder();
      for (String line : Files.readAllLines(file)) {
        List<String> fields = List.of(line.split("\t", -1));
        input.append(fields.get(0)).append('\n');
        assertEquals(
            fields.subList(1, fields.size()),
            ring.selectShuffleShard(fields.get(0).getBytes(UTF_8), SHARD_SIZE).values(),
            file + " " + line);
      }
      assertEquals(
          Files.readString(file),
          Cli.runWithInput(input.toString(), "shard", "-c", ringFile, "--size", SHARD_SIZE)
              .assertSucceeds());
    }
  }

  @Test
  void longKeyShardsMatchChecksum() {
    ConsistentHash<String> ring =
        RingConfig.read(VECTORS.resolve("golden/slots-weights-zones-down-tags/ring.json"))
            .ring(Member::name);
    CRC32 crc = new CRC32();
    LongStream.range(-1000, 1000)
        .mapToObj(key -> String.join("", ring.selectShuffleShard(key, 3).values()))
        .forEach(names -> crc.update(names.getBytes(UTF_8)));
    assertEquals(2022059044L, crc.getValue());
  }
}
