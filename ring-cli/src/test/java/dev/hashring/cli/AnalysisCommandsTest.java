package dev.hashring.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.config.RingConfig;
import dev.hashring.testing.cli.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class AnalysisCommandsTest {
  private static final String OLD_RING = LocateCommandTest.RING;
  private static final String NEW_RING = "../ring-examples/rings/cache-grown.json";
  private static final Path CLASSIC_VECTORS = Cli.VECTORS.resolve("classic/md5-10-nodes");
  private static final String KEYS =
      IntStream.range(0, 100).mapToObj(i -> "*" + i + "\n").collect(Collectors.joining());

  @TempDir Path directory;

  @Test
  void balanceReportsSharesOfClassicVector() {
    JsonNode json =
        Cli.runWithInput(
                KEYS,
                "balance",
                "-c",
                CLASSIC_VECTORS.resolve("ring.json"),
                "--keys",
                "-",
                "--json")
            .parseJson();
    assertEquals(1.3, json.get("peakToFair").asDouble(), 1e-9);
    assertEquals(
        0.04,
        json.get("nodes")
            .valueStream()
            .mapToDouble(node -> node.get("share").asDouble())
            .min()
            .orElseThrow(),
        1e-9);
    assertEquals(0.1, json.at("/nodes/0/fairShare").asDouble(), 1e-9);
    Cli.runWithInput("\n", "balance", "-c", OLD_RING, "--keys", "-")
        .assertFails(2, "contains no keys");
  }

  @Test
  void balanceTruncatesLongTableUnlessAllIsSet() throws IOException {
    Path ring = writeRingWithNodes(IntStream.range(0, 1000).mapToObj(i -> "n" + i));
    String output = Cli.run("balance", "-c", ring).assertSucceeds();
    assertTrue(output.lines().count() < 40 && !output.contains("\033"), output);
    assertTrue(Cli.run("balance", "-c", ring, "--all").assertSucceeds().lines().count() > 1000);
  }

  @Test
  void balanceRecommendsSlotsOnlyIfTableLimitsBalance() throws IOException {
    Path ring = writeRingWithNodes(IntStream.range(0, 1000).mapToObj(i -> "n" + i));
    String output = Cli.run("balance", "-c", ring).assertSucceeds();
    String option = "\"options\": {\"slots\": 1048576}";
    assertTrue(output.contains("with 262,144 slots") && output.contains(option), output);
    assertEquals(
        1 << 20,
        Cli.run("balance", "-c", ring, "--json").parseJson().get("recommendedSlots").asInt());

    Files.writeString(ring, Files.readString(ring).replaceFirst("\\{", "{" + option + ","));
    JsonNode json = Cli.run("balance", "-c", ring, "--json").parseJson();
    assertTrue(json.get("peakToFair").asDouble() < 1.1 && !json.has("recommendedSlots"));

    // Two keys are unbalanced on any table.
    JsonNode twoKeys =
        Cli.runWithInput("a\nb\n", "balance", "-c", OLD_RING, "--keys", "-", "--json").parseJson();
    assertTrue(twoKeys.get("peakToFair").asDouble() > 1.1 && !twoKeys.has("recommendedSlots"));
  }

  @Test
  void planOfHashChangeOnThousandNodesRunsInSmallHeap() throws IOException {
    Path ring = writeRingWithNodes(IntStream.range(0, 1000).mapToObj(i -> "n" + i));
    Path crc32Ring =
        Files.writeString(
            directory.resolve("crc.json"),
            Files.readString(ring).replaceFirst("\\{", "{\"hash\": \"crc32\","));
    Path htmlFile = directory.resolve("page.html");
    Cli result =
        Cli.runProcess(
            Cli.createProcessBuilder(List.of(), "plan", ring, crc32Ring, "--html", htmlFile));
    assertTrue(result.assertSucceeds().contains("Moves: 99."));
    Cli.runProcess(
            Cli.createProcessBuilder(List.of(), "plan", ring, crc32Ring, "--json")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD))
        .assertSucceeds();
  }

  @Test
  void planReportsSharesAndEnforcesMaxMoved() {
    JsonNode json = Cli.run("plan", OLD_RING, NEW_RING, "--json").parseJson();
    assertTrue(json.get("exact").asBoolean());
    assertEquals(0.2, json.get("minimum").asDouble(), 1e-9);
    assertEquals(0.2, json.get("moved").asDouble(), 0.005);
    assertEquals(
        List.of("cache-a", "cache-d"),
        List.of(json.at("/moves/0/from").asString(), json.at("/moves/0/to").asString()));
    Cli.run("plan", OLD_RING, NEW_RING, "--max-moved", "25%").assertSucceeds();
    Cli.run("plan", OLD_RING, OLD_RING, "--max-moved", "0").assertSucceeds();
    Cli.run("plan", OLD_RING, NEW_RING, "--max-moved", "0.1")
        .assertFails(1, "exceeds the --max-moved limit of 10.00%");
    Cli.run("plan", OLD_RING, NEW_RING, "--max-moved", "10").assertFails(2, "10%");
  }

  @Test
  void planListsNodeReplacementInEveryFormatAndSharesSumToTotal() throws IOException {
    Path oldRing = writeJsonFile("old.json", "{'nodes': ['a', 'b', 'c', 'd']}");
    Path newRing =
        writeJsonFile(
            "new.json",
            "{'nodes': ['a', 'b', 'c', {'name': 'e', 'address': 'redis://:secret@h'}]}");
    Path htmlFile = directory.resolve("page.html");
    String output = Cli.run("plan", oldRing, newRing, "--html", htmlFile).assertSucceeds();
    JsonNode json = Cli.run("plan", oldRing, newRing, "--json").parseJson();
    for (String rendering : List.of(output, Files.readString(htmlFile), json.toString())) {
      assertTrue(
          rendering.contains("e joins at redis://***@h") && rendering.contains("d leaves"),
          rendering);
      assertTrue(rendering.contains(RingConfig.read(newRing).ring().fingerprint()), rendering);
      assertFalse(rendering.contains("secret"));
    }
    assertEquals(
        "leave d",
        json.at("/changes/1/kind").asString() + " " + json.at("/changes/1/node").asString());
    assertEquals(
        parsePercent(output, "Moves"),
        parsePercent(output, "Minimum")
            + parsePercent(output, "Extra")
            + parsePercent(output, "Needless"),
        0.02);
  }

  @Test
  void planReportsOrderChangeOnOrderDependentCircle() throws IOException {
    Path oldRing = writeJsonFile("old.json", "{'circle': 'jump', 'nodes': ['a', 'b']}");
    Path newRing = writeJsonFile("new.json", "{'circle': 'jump', 'nodes': ['b', 'a']}");
    JsonNode json =
        Cli.runWithInput(KEYS, "plan", oldRing, newRing, "--keys", "-", "--json").parseJson();
    assertEquals("order", json.at("/changes/0/kind").asString());
    assertEquals(100, json.get("movedKeys").asInt());
  }

  @Test
  void balanceWithReplicasReportsOverloadedZone() throws IOException {
    Path ring =
        writeJsonFile(
            "zones.json",
            "{'nodes': ['a', 'b', {'name': 'c', 'zone': 'west'}, {'name': 'idle', 'weight': 0}]}");
    JsonNode json =
        Cli.runWithInput(KEYS, "balance", "-c", ring, "--replicas", 2, "--keys", "-", "--json")
            .parseJson();
    assertEquals(100, json.at("/nodes/2/keys").asInt());
    assertEquals(1.5, json.get("peakToFair").asDouble(), 1e-9);
    assertEquals(RingConfig.read(ring).ring().fingerprint(), json.get("fingerprint").asString());
    String output = Cli.run("balance", "-c", ring, "--replicas", 2).assertSucceeds();
    assertTrue(output.contains("Zone west is too small") && output.contains("weight 0"), output);
    assertFalse(Cli.run("balance", "-c", ring).assertSucceeds().contains("too small"));
    Cli.run("balance", "-c", ring, "--replicas", 33).assertFails(2, "1 to 32");
  }

  @Test
  void planListsEachMovedReplica() throws IOException {
    Path oldRing = writeJsonFile("old.json", "{'nodes': ['a', 'b']}");
    Path newRing = writeJsonFile("new.json", "{'nodes': ['c', 'd', 'a']}");
    String output =
        Cli.runWithInput("k", "plan", oldRing, newRing, "--replicas", 3, "--keys", "-", "--list")
            .assertSucceeds();
    assertTrue(output.matches("k\tb\t[cd]\nk\t\t[cd]\n"), output);
  }

  @Test
  void assignPartitionsEvenlyRegardlessOfKeyOrderAndDuplicates() throws IOException {
    Path ring = writeJsonFile("ring.json", "{'nodes': ['a', 'b', {'name': 'c', 'weight': 2}]}");
    List<String> lines =
        Cli.runWithInput(KEYS + KEYS, "assign", "-c", ring).assertSucceeds().lines().toList();
    assertEquals(
        KEYS.lines().toList(), lines.stream().map(line -> line.split("\t", -1)[0]).toList());
    assertEquals(
        Map.of("a", 25L, "b", 25L, "c", 50L),
        lines.stream()
            .collect(
                Collectors.groupingBy(line -> line.split("\t", -1)[1], Collectors.counting())));
    Path sortedKeyFile = Files.write(directory.resolve("keys"), KEYS.lines().sorted().toList());
    assertEquals(
        Set.copyOf(lines),
        Set.copyOf(
            Cli.run("assign", "-c", ring, "--keys", sortedKeyFile)
                .assertSucceeds()
                .lines()
                .toList()));
    assertEquals("", Cli.run("assign", "-c", ring).assertSucceeds());
  }

  @Test
  void maxMovedRequiresKeysWhenHashTagChanges() throws IOException {
    Path untaggedRing =
        Files.writeString(
            directory.resolve("untagged.json"),
            Files.readString(Path.of(OLD_RING)).replace("\"hashTag\": \"{}\",", ""));
    Cli.run("plan", OLD_RING, untaggedRing, "--max-moved", "0.1").assertFails(1, "pass --keys");
  }

  @Test
  void planListsMovedKeysOfClassicGrowthVector() {
    String keys =
        IntStream.range(0, 10).mapToObj(i -> "key" + i + "\n").collect(Collectors.joining());
    Path oldRing = CLASSIC_VECTORS.resolveSibling("growth-3-nodes/ring.json");
    Path newRing = CLASSIC_VECTORS.resolveSibling("growth-5-nodes/ring.json");
    String output =
        Cli.runWithInput(keys, "plan", oldRing, newRing, "--keys", "-", "--list").assertSucceeds();
    assertEquals(
        List.of("key0\thoge1", "key1\thoge3", "key2\thoge2", "key7\thoge1"),
        output.lines().map(line -> line.replaceFirst("\thoge[45]$", "")).toList());
  }

  @Test
  void compareReportsClumpingOfCrc32() {
    Map<String, Double> clumping =
        Cli.run("compare", "-c", CLASSIC_VECTORS.resolve("ring.json"), "--json")
            .parseJson()
            .get("results")
            .valueStream()
            .collect(
                Collectors.toMap(
                    row -> row.get("hash").asString() + " " + row.get("circle").asString(),
                    row -> row.get("clumping").asDouble()));
    assertTrue(clumping.get("crc32 ring") > 0.3);
    Stream.of("crc32 slots", "md5 ring", "murmur3 slots", "sha1 ring", "xxh3 slots", "xxh64 ring")
        .forEach(combination -> assertEquals(0.1, clumping.get(combination), 0.02));
  }

  @Test
  void htmlIsSelfContainedAndEscapesNodeNames() throws IOException {
    Path ring =
        writeRingWithNodes(
            Stream.of("<script>alert(1)</script>", "\\\"><img src=x>", "{{title}} & 'é'"));
    Path htmlFile = directory.resolve("page.html");
    for (List<Object> command :
        List.<List<Object>>of(
            List.of("balance", "-c", ring),
            List.of("plan", OLD_RING, ring),
            List.of("compare", "-c", ring))) {
      Cli.run(Stream.concat(command.stream(), Stream.of("--html", htmlFile)).toArray())
          .assertSucceeds();
      String html = Files.readString(htmlFile);
      assertTrue(html.contains("<svg") && html.endsWith("</html>\n"));
      assertFalse(
          Pattern.compile("<script|<img|<link|url\\(|https?:|NaN").matcher(html).find(), html);
      assertEquals(!command.contains("compare"), html.contains("&lt;script&gt;alert(1)"));
    }
  }

  @Test
  void failureLeavesExistingHtmlFileUnchanged() throws IOException {
    Path htmlFile = Files.writeString(directory.resolve("page.html"), "old");
    Cli.runWithInput("a\n\0", "balance", "-c", OLD_RING, "--keys", "-", "--html", htmlFile)
        .assertFails(2, "line 2");
    Cli.run("balance", "-c", OLD_RING, "--keys", htmlFile, "--html", htmlFile)
        .assertFails(2, "would overwrite the input file");
    assertEquals("old", Files.readString(htmlFile));
    assertEquals(1, directory.toFile().list().length);
  }

  private static double parsePercent(String output, String label) {
    return Double.parseDouble(output.replaceFirst("(?s).*\n" + label + ": (.*?)%.*", "$1"));
  }

  private Path writeJsonFile(String name, String json) throws IOException {
    return Files.writeString(directory.resolve(name), json.replace('\'', '"'));
  }

  private Path writeRingWithNodes(Stream<String> names) throws IOException {
    return Files.writeString(
        directory.resolve("ring.json"),
        names
            .map(name -> "{\"name\": \"" + name + "\"}")
            .collect(Collectors.joining(",", "{\"nodes\": [", "]}")));
  }
}
