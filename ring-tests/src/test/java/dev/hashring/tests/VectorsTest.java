package dev.hashring.tests;

import static dev.hashring.testing.cli.Cli.VECTORS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.Member;
import dev.hashring.core.Assignment;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class VectorsTest {

  @ParameterizedTest
  @CsvSource({"classic, 340", "compat, 27000", "golden, 3600"})
  void libraryAndCommandMatchVectors(String source, int expectedKeyCount) throws IOException {
    int keyCount = 0;
    try (Stream<Path> files = Files.walk(VECTORS.resolve(source))) {
      for (Path file : files.filter(path -> path.endsWith("ring.json")).toList()) {
        keyCount += verifyVectors(file, source.equals("golden") ? 5 : 1);
      }
    }
    assertEquals(expectedKeyCount, keyCount);
  }

  /** Verifies the vectors of one ring file, and returns their key count. */
  private static int verifyVectors(Path file, int replicaCount) throws IOException {
    ConsistentHash<String> ring = RingConfig.read(file).ring(Member::name);
    String expected = Files.readString(file.resolveSibling("expected.tsv"));
    List<String> keys = new ArrayList<>();
    for (String line : expected.lines().toList()) {
      List<String> fields = List.of(line.split("\t", -1));
      keys.add(fields.get(0));
      assertEquals(fields.get(1), ring.locate(fields.get(0)), file + " " + line);
      assertEquals(
          fields.subList(1, fields.size()),
          ring.replicas(fields.get(0), replicaCount),
          file + " " + line);
    }
    assertEquals(
        ring.fingerprint(),
        RingConfig.parse(RingConfig.toJson(ring)).ring().fingerprint(),
        file.toString());
    assertEquals(
        expected,
        Cli.runWithInput(String.join("\n", keys), "locate", "-c", file, "--replicas", replicaCount)
            .assertSucceeds());
    return keys.size();
  }

  /** The command's counts must equal those of the recorded answers. */
  @ParameterizedTest
  @CsvSource({
    "redis-cluster/5-grown-ranges, redis-cluster/3-created",
    "go-redis/10-down, go-redis/3-plain",
    "memcached-array/7-xmemcached-weighted, memcached-array/3-plain",
    "haproxy/8-crc32-ids-no-avalanche, haproxy/3-plain",
    "ring-hash/10-weighted-down, ring-hash/3-plain"
  })
  void balanceAndPlanAnalyzeCompatibleCircle(String name, String disjointName) throws IOException {
    Path file = VECTORS.resolve("compat/" + name + "/ring.json");
    List<String[]> rows =
        Files.readString(file.resolveSibling("expected.tsv"))
            .lines()
            .map(line -> line.split("\t"))
            .toList();
    String keys = rows.stream().map(row -> row[0]).collect(Collectors.joining("\n"));
    JsonNode counted =
        Cli.runWithInput(keys, "balance", "-c", file, "--keys", "-", "--json").parseJson();
    for (JsonNode node : counted.get("nodes")) {
      String nodeName = node.get("name").asString();
      assertEquals(
          rows.stream().filter(row -> row[1].equals(nodeName)).count(), node.get("keys").asLong());
    }
    Path disjointFile = VECTORS.resolve("compat/" + disjointName + "/ring.json");
    assertEquals(
        1, Cli.run("plan", file, disjointFile, "--json").parseJson().get("moved").asDouble(), 1e-9);
  }

  @Test
  void assignmentsMatchGoldenFiles() throws IOException {
    List<Path> files = findGoldenFiles("assigned.tsv");
    assertEquals(6, files.size());
    for (Path file : files) {
      Map<String, String> expected =
          Files.readString(file)
              .lines()
              .map(line -> line.split("\t", -1))
              .collect(
                  Collectors.toMap(
                      fields -> fields[0], fields -> fields[1], (first, duplicate) -> first));
      Assignment<String> assignment =
          Assignment.of(
              RingConfig.read(file.resolveSibling("ring.json")).ring(Member::name),
              expected.keySet());
      expected.forEach(
          (key, owner) -> assertEquals(owner, assignment.ownerOf(key), file + " " + key));
    }
  }

  @Test
  void fingerprintsMatchGoldenFiles() throws IOException {
    List<Path> files = findGoldenFiles("fingerprint.txt");
    assertEquals(12, files.size());
    for (Path file : files) {
      assertEquals(
          Files.readString(file).strip(),
          RingConfig.read(file.resolveSibling("ring.json")).ring().fingerprint(),
          file.toString());
    }
  }

  private static List<Path> findGoldenFiles(String name) throws IOException {
    try (Stream<Path> files = Files.walk(VECTORS.resolve("golden"))) {
      return files.filter(path -> path.endsWith(name)).toList();
    }
  }

  /** The checksums come from the program that generated the golden vectors. */
  @ParameterizedTest
  @CsvSource({
    "slots-defaults, 2834545395",
    "slots-3-weighted, 2977508758",
    "ring-defaults, 2563692484"
  })
  void longKeyPlacementMatchesChecksum(String name, long expectedChecksum) {
    ConsistentHash<Member> ring =
        RingConfig.read(VECTORS.resolve("golden/" + name + "/ring.json")).ring();
    CRC32 crc = new CRC32();
    LongStream.range(-50_000, 50_000)
        .forEach(key -> crc.update(ring.locate(key).name().getBytes(UTF_8)));
    assertEquals(expectedChecksum, crc.getValue());
  }
}
