package dev.hashring.core.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Runs a cache in a process whose heap is smaller than the keys that become pending. */
class SmallHeapTest {
  @Test
  void survivesOutageOfEveryServer() throws IOException {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx16m",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                SmallHeapTest.class.getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.onExit().join().exitValue(), output);
  }

  public static void main(String[] args) {
    List<FaultyNode> nodes = Stream.of("a", "b", "c", "d").map(FaultyNode::new).toList();
    try (RingCache cache = RingCache.builder().open(AbstractCacheTest.createRing(nodes))) {
      nodes.forEach(FaultyNode::disconnect);
      IntStream.range(0, 200_000).forEach(i -> cache.put("user:" + i, new byte[1]));
    }
  }
}
