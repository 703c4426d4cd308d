package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.cli.io.LineReader;
import dev.hashring.core.config.RingConfig;
import dev.hashring.testing.cli.Cli;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocateCommandTest {
  static final String RING = "../ring-examples/rings/cache.json";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a\nzoë\n@b c\n",
        "\uFEFFa\r\n\r\nzoë\r\n@b c",
        "\uFEFF\n\na\r\uFEFFzoë\r@b c\r\n\n"
      })
  void acceptsAllLineTerminatorsAndByteOrderMarks(String input) throws IOException {
    String expected = Cli.run("locate", "-c", RING, "a", "zoë", "@b c").assertSucceeds();
    assertEquals(expected, Cli.runWithInput(input, "locate", "-c", RING).assertSucceeds());
    assertEquals(
        expected,
        Cli.run("locate", "-c", RING, "--keys", Files.writeString(directory.resolve("keys"), input))
            .assertSucceeds());
  }

  @Test
  void readsRingFileFromPipe() throws IOException {
    Process process = Cli.createProcessBuilder(List.of(), "locate", "-c", "-", "k").start();
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write("{\"nodes\": [\"a\"]}".getBytes(UTF_8));
    }
    assertEquals("k\ta\n", new String(process.getInputStream().readAllBytes(), UTF_8));
  }

  @Test
  void skipsBlankLinesAndWarnsOnceAboutSurroundingWhitespace() {
    Cli result = Cli.runWithInput("a\n   \n\t\nb \n c\n", "locate", "-c", RING);
    assertEquals(
        Cli.run("locate", "-c", RING, "a", "b ", " c").assertSucceeds(), result.assertSucceeds());
    assertEquals(1, result.err().lines().count());
    assertTrue(result.err().startsWith("ring: standard input, line 4: a leading"), result.err());
    assertEquals("", Cli.runWithInput("a b\n \n", "locate", "-c", RING).err());
  }

  @Test
  void readsRingOrKeysFromStandardInputButNotBoth() throws IOException {
    String ring = Files.readString(Path.of(RING));
    assertEquals(
        Cli.run("locate", "-c", RING, "k").assertSucceeds(),
        Cli.runWithInput(ring, "locate", "-c", "-", "k").assertSucceeds());
    assertTrue(
        Cli.runWithInput(ring, "plan", "-", RING)
            .assertSucceeds()
            .contains("standard input to cache.json"));
    Cli.runWithInput("{", "balance", "-c", "-").assertFails(2, "standard input");
    Cli.runWithInput(ring, "locate", "-c", "-").assertFails(2, "cannot be read again");
    Cli.runWithInput(ring, "plan", "-", "-").assertFails(2, "cannot be read again");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-hello", "-Victor", "-h", "-V", "--help", "--version", "-cat", "-x"})
  void rejectsKeyWithLeadingDashUnlessAfterDoubleDash(String key) {
    for (String command : List.of("locate", "store put k", "store get", "store remove")) {
      Cli result = Cli.run((Object[]) (command + " -c " + RING + " " + key).split(" "));
      result.assertFails(2, "Put -- before");
      assertEquals("", result.out());
    }
    assertTrue(Cli.run("locate", "-c", RING, "--", key).assertSucceeds().startsWith(key + "\t"));
  }

  @Test
  void reportsClosedStandardInput() throws IOException {
    Cli.runProcess(
            Cli.createProcessBuilder(List.of("-Dring.inputClosed=true"), "locate", "-c", RING))
        .assertFails(2, "standard input is closed");
  }

  @Test
  void rejectsUnknownOptionInsteadOfPrintingHelp() {
    Cli.run("balance", "-c", RING, "-html", "page.html").assertFails(2, "Unknown option: -html");
    assertTrue(Cli.run("balance", "-c", RING, "-h").assertSucceeds().startsWith("Usage"));
  }

  @Test
  void reportsLineNumberOfInvalidInput() {
    InputStream latin1 = new ByteArrayInputStream("a\r\n\r\nzoë\r\n".getBytes(ISO_8859_1));
    InputStream utf16 = new ByteArrayInputStream("a\n".getBytes(UTF_16LE));
    Cli.runWithInput(latin1, "locate", "-c", RING)
        .assertFails(2, "standard input, line 3: not UTF-8");
    Cli.runWithInput(utf16, "locate", "-c", RING).assertFails(2, "line 1: contains a NUL");
    Cli.runWithInput("a\n" + "x".repeat((8 << 20) + 1), "locate", "-c", RING)
        .assertFails(2, "line 2: longer than 8 MB");
  }

  @Test
  void splitsLinesRegardlessOfReadBoundaries() {
    Random random = new Random(1);
    List<String> fragments = List.of("a", "é", "😀", "\t", "\n", "\r", "\r\n", "x".repeat(40_000));
    for (int round = 0; round < 300; round++) {
      String input =
          random
              .ints(random.nextInt(12), 0, fragments.size())
              .mapToObj(fragments::get)
              .collect(Collectors.joining());
      InputStream shortReadStream =
          new ByteArrayInputStream(input.getBytes(UTF_8)) {
            @Override
            public synchronized int read(byte[] buffer, int offset, int length) {
              return super.read(
                  buffer,
                  offset,
                  Math.min(length, 1 + random.nextInt(random.nextBoolean() ? 3 : 70_000)));
            }
          };
      List<String> actualLines = new ArrayList<>();
      for (LineReader reader = new LineReader("input", shortReadStream, bytesRead -> {});
          reader.nextLine(); ) {
        actualLines.add(
            new String(reader.getBuffer(), reader.getOffset(), reader.getLength(), UTF_8));
      }
      assertEquals(input.lines().filter(line -> !line.isBlank()).toList(), actualLines);
    }
  }

  @Test
  @Timeout(60)
  void streamsUtf8InPosixLocaleAndExitsWithZeroOnBrokenPipe() throws Exception {
    ProcessBuilder builder = Cli.createProcessBuilder(List.of(), "locate", "-c", RING);
    builder.environment().put("LC_ALL", "C");
    Process process = builder.start();
    try {
      PrintWriter in = new PrintWriter(process.getOutputStream(), true, UTF_8);
      in.println("zoë");
      try (BufferedReader out = process.inputReader(UTF_8)) {
        assertEquals(
            "zoë\t" + RingConfig.read(Path.of(RING)).ring().locate("zoë").name(), out.readLine());
      }
      while (process.isAlive()) {
        in.println("more");
      }
      assertEquals(0, process.waitFor());
      assertEquals(0, process.getErrorStream().readAllBytes().length);
    } finally {
      process.destroyForcibly();
    }
  }

  @Test
  void exitsWithOneOnWriteFailure() {
    OutputStream failingStream =
        new OutputStream() {
          @Override
          public void write(int b) throws IOException {
            throw new IOException("No space left on device");
          }
        };
    String[] args = {"locate", "-c", RING, "k"};
    assertEquals(
        1,
        Main.run(
            args, InputStream.nullInputStream(), failingStream, OutputStream.nullOutputStream()));
  }

  @Test
  void exitsWithTwoOnInvalidUsage() {
    Cli.run().assertFails(2, "missing COMMAND");
    Cli.run("locat").assertFails(2, "ring locate");
    Cli.run("locate", "k").assertFails(2, "--config");
    Cli.run("locate", "-c", "absent.json", "k").assertFails(2, "absent.json: no such file");
    Cli.run("locate", "-c", RING, "--keys", "absent").assertFails(2, "absent: no such file");
    Cli.run("locate", "-c", RING, "--replicas", 0, "k").assertFails(2, "at least 1");
    Cli.run("plugins", "--plugins", "absent").assertFails(2, "no such file or directory");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "locate",
        "assign",
        "balance",
        "plan",
        "compare",
        "plugins",
        "store",
        "store rebalance",
        "store put"
      })
  void helpIncludesExamples(String command) {
    assertTrue(
        Cli.run((Object[]) (command + " --help").split(" "))
            .assertSucceeds()
            .contains("\n  ring " + command));
    assertTrue(
        Cli.run((Object[]) (command + " --version").split(" "))
            .assertSucceeds()
            .startsWith("ring "));
  }

  @Test
  void completionIncludesSubcommandOptions() {
    assertTrue(
        Stream.of("--max-moved", "--dry-run", "--replicas")
            .allMatch(Cli.run("completion").assertSucceeds()::contains));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\"options\": {\"slots\": 16777217}",
        "\"circle\": \"ring\", \"options\": {\"points\": 16777216}",
        "nodes",
        "bytes"
      })
  void rejectsOversizedRingFileInSmallHeap(String limit) throws IOException {
    String nodesJson =
        IntStream.range(0, limit.equals("nodes") ? 400_000 : 2)
            .mapToObj(i -> "{\"name\": \"node-" + i + "\"}")
            .collect(Collectors.joining(",", "\"nodes\": [", "]"));
    String extraJson =
        limit.equals("bytes") ? " ".repeat(17 << 20) : limit.equals("nodes") ? "" : limit + ",";
    Path file = Files.writeString(directory.resolve("big.json"), "{" + extraJson + nodesJson + "}");
    Cli.runProcess(Cli.createProcessBuilder(List.of(), "locate", "-c", file, "k"))
        .assertFails(2, limit.equals("nodes") ? "65535" : "16");
  }
}
