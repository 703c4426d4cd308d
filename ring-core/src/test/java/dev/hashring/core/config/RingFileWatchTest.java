package dev.hashring.core.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.LiveRing;
import dev.hashring.core.concurrent.ManualScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RingFileWatchTest {
  private static final Logger LOG = Logger.getLogger(RingConfig.class.getName());

  private final ManualScheduler scheduler = new ManualScheduler();
  private final List<String> applied = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private boolean listenerThrows;

  @TempDir Path directory;

  @BeforeEach
  void captureWarnings() {
    LOG.setFilter(
        entry -> {
          if (entry.getLevel().equals(Level.WARNING)) {
            warnings.add(entry.getMessage());
          }
          return false;
        });
  }

  @AfterEach
  void removeLogFilter() {
    LOG.setFilter(null);
  }

  @Test
  void detectsEditsRenamesAndSymlinkSwaps() throws IOException {
    // The layout of a Kubernetes volume.
    writeRingFile(Files.createDirectory(directory.resolve("..1")).resolve("ring.json"), "a");
    Files.createSymbolicLink(directory.resolve("..data"), Path.of("..1"));
    Path file =
        Files.createSymbolicLink(directory.resolve("ring.json"), Path.of("..data/ring.json"));
    RingFileWatch watch = startWatch(file);

    writeRingFile(Files.createDirectory(directory.resolve("..2")).resolve("ring.json"), "b");
    Files.move(
        Files.createSymbolicLink(directory.resolve("..next"), Path.of("..2")),
        directory.resolve("..data"),
        StandardCopyOption.ATOMIC_MOVE);
    scheduler.advanceMillis(1000);
    FileTime modifiedTime = Files.getLastModifiedTime(file);
    Files.setLastModifiedTime(writeRingFile(file, "c"), modifiedTime);
    scheduler.advanceMillis(1000);
    Files.move(
        writeRingFile(directory.resolve("next.json"), "d"), file, StandardCopyOption.ATOMIC_MOVE);
    scheduler.advanceMillis(1000);
    watch.close();
    writeRingFile(file, "e");
    scheduler.advanceMillis(1000);

    assertEquals(List.of("[b]", "[c]", "[d]"), applied);
    assertEquals(List.of(), warnings);
    assertTrue(scheduler.isIdle());
  }

  @Test
  void logsEachPersistentErrorOnce() throws IOException {
    Path file = writeRingFile(directory.resolve("ring.json"), "a");
    startWatch(file);
    Files.writeString(file, ""); // Simulates a read during a write.
    scheduler.advanceMillis(500);
    writeRingFile(file, "b");
    scheduler.advanceMillis(500);
    assertEquals(List.of(), warnings);

    Files.writeString(file, "{\"nodes\": [\"c\"");
    scheduler.advanceMillis(60_000);
    Files.delete(file);
    scheduler.advanceMillis(60_000);
    writeRingFile(file, "d");
    scheduler.advanceMillis(500);
    assertEquals(List.of("[b]", "[d]"), applied);
    assertEquals(2, warnings.size(), warnings.toString());
    assertTrue(
        warnings.get(0).contains("not valid JSON") && warnings.get(1).endsWith("no such file"),
        warnings.toString());
  }

  @Test
  void retriesContentAfterListenerThrows() throws IOException {
    Path file = writeRingFile(directory.resolve("ring.json"), "a");
    startWatch(file);
    listenerThrows = true;
    writeRingFile(file, "b");
    scheduler.advanceMillis(60_000);
    listenerThrows = false;
    scheduler.advanceMillis(2000);
    assertEquals(List.of("[b]"), applied);
    assertEquals(1, warnings.size());
  }

  @Test
  void watchAppliesMemberAndHashChangesToLiveRing() throws Exception {
    Path file = writeRingFile(directory.resolve("ring.json"), "a");
    CountDownLatch changed = new CountDownLatch(1);
    try (LiveRing<String> live = RingConfig.watch(file, Member::name)) {
      live.onChange((before, after) -> changed.countDown());
      assertEquals("a", live.locate("k"));
      Files.writeString(file, "{\"hashOptions\": {\"seed\": 7}, \"nodes\": [\"b\"]}");
      assertTrue(changed.await(20, TimeUnit.SECONDS));
      assertEquals("b", live.locate("k"));
      assertEquals(Map.of("seed", "7"), live.ring().placement().hashOptions().asMap());
    }
    assertThrows(
        RingFileException.class, () -> RingConfig.watch(directory.resolve("absent"), Member::name));
  }

  private RingFileWatch startWatch(Path file) throws IOException {
    return RingFileWatch.start(
        file,
        Files.readAllBytes(file),
        bytes -> {
          List<Member> members = RingConfig.parse(new String(bytes, UTF_8)).members();
          if (listenerThrows) {
            throw new IllegalStateException("cannot open");
          }
          applied.add(members.toString());
        },
        scheduler);
  }

  private static Path writeRingFile(Path file, String nodeName) throws IOException {
    return Files.writeString(file, "{\"nodes\": [\"" + nodeName + "\"]}");
  }
}
