package dev.hashring.servers;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A temporary server process on loopback, which can be paused, killed and restarted. */
public class LocalServer implements AutoCloseable {
  public static final String HOST = "127.0.0.1";

  /** Below the ephemeral range, so that no outgoing connection takes a stopped server's port. */
  private static final int MIN_PORT = 12_000;

  private static final int MAX_PORT = 32_000;
  private static final int MAX_START_ATTEMPTS = 10;
  private static final Duration START_TIMEOUT = Duration.ofSeconds(30);

  private final String scheme;
  private final String readyLine;
  private final BiFunction<Integer, Path, List<String>> commandFactory;
  private final Path directory;
  private int port;
  private Process process;

  /**
   * Starts a server, and waits until it prints {@code readyLine}. If another process takes the port
   * first, it retries on a new one.
   *
   * @param commandFactory returns the command line for a port and a temporary directory
   */
  protected LocalServer(
      String scheme, String readyLine, BiFunction<Integer, Path, List<String>> commandFactory) {
    this.scheme = scheme;
    this.readyLine = readyLine;
    this.commandFactory = commandFactory;
    try {
      directory = Files.createTempDirectory("ring-" + scheme);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    process = startProcess(LocalServer::findFreePort);
  }

  public static int findFreePort() {
    while (true) {
      int candidate = ThreadLocalRandom.current().nextInt(MIN_PORT, MAX_PORT);
      try (ServerSocket socket = new ServerSocket(candidate, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (BindException e) {
        // The port is in use; try another.
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Returns a ring file's {@code nodes} field, with the names {@code n0}, {@code n1} and so on. */
  public static String formatNodes(List<? extends LocalServer> servers) {
    return IntStream.range(0, servers.size())
        .mapToObj(
            i -> "{\"name\": \"n" + i + "\", \"address\": \"" + servers.get(i).address() + "\"}")
        .collect(Collectors.joining(", ", "\"nodes\": [", "]"));
  }

  public final int port() {
    return port;
  }

  /** Returns the directory that holds the server's files. */
  public final Path directory() {
    return directory;
  }

  public final String address() {
    return scheme + "://" + HOST + ":" + port;
  }

  /** Suspends the server with SIGSTOP: its connections stay open, and it sends no reply. */
  public final void pause() {
    sendSignal("STOP");
  }

  public final void resume() {
    sendSignal("CONT");
  }

  /** Sends SIGKILL to the server and to the children that it forked to write its files. */
  public final void kill() {
    List<ProcessHandle> children = process.children().toList();
    process.destroyForcibly().onExit().join();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  /** Kills the server, and starts a new process on the same port and files. */
  public final void restart() {
    kill();
    process = startProcess(this::port);
  }

  @Override
  public final void close() {
    kill();
    try (Stream<Path> files = Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void sendSignal(String name) {
    try {
      ProcessBuilder kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid());
      if (!process.isAlive() || kill.start().onExit().join().exitValue() != 0) {
        throw new IllegalStateException("cannot send SIG" + name + " to " + address());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Process startProcess(IntSupplier portSupplier) {
    Path log = directory.resolve("log");
    try {
      for (int attempt = 1; ; attempt++) {
        port = portSupplier.getAsInt();
        List<String> command = commandFactory.apply(port, directory);
        Process started =
            new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        if (waitUntilReady(started, log)) {
          return started;
        }
        started.destroyForcibly();
        String output = Files.readString(log);
        if (attempt == MAX_START_ATTEMPTS || !output.contains("Address already in use")) {
          throw new IllegalStateException(command.get(0) + " did not start:\n" + output);
        }
        LockSupport.parkNanos(Duration.ofMillis(100).toNanos() * attempt);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean waitUntilReady(Process started, Path log) throws IOException {
    long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
    while (started.isAlive() && deadline - System.nanoTime() > 0) {
      if (Files.readString(log).contains(readyLine)) {
        return true;
      }
      LockSupport.parkNanos(Duration.ofMillis(2).toNanos());
    }
    return false;
  }
}
