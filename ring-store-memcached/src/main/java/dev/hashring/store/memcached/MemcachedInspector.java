package dev.hashring.store.memcached;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.hashring.api.StoreException;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.URLDecoder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Runs the commands that inspect a server, each on a new connection, because they can be slow and a
 * proxy disconnects on them. Strings are decoded as ISO 8859-1, which maps each byte to one
 * character.
 */
final class MemcachedInspector {
  /** How long a listing waits for the server's LRU crawler, which runs one job at a time. */
  private static final long CRAWLER_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(30);

  private static final int CRAWLER_RETRY_MILLIS = 20;

  private final String nodeName;
  private final MemcachedClient client;

  MemcachedInspector(String nodeName, MemcachedClient client) {
    this.nodeName = nodeName;
    this.client = client;
  }

  /** Returns the expiry time of {@code itemKey}, or empty if it is absent or has no TTL. */
  Optional<Instant> fetchExpiry(byte[] itemKey) {
    try (TextSession session = new TextSession()) {
      String response = session.sendCommand("mg " + new String(itemKey, ISO_8859_1) + " t");
      if (response.equals("EN") || response.equals("HD t-1")) {
        return Optional.empty();
      }
      return Optional.of(
          Instant.now().plusSeconds(Long.parseLong(stripPrefix("HD t", response, "mg"))));
    }
  }

  /**
   * Returns the server's {@code item_size_max}, or empty if it does not say, as a proxy does not.
   */
  OptionalLong fetchMaxItemBytes() {
    String field = "STAT item_size_max ";
    try (TextSession session = new TextSession()) {
      String line = session.sendCommand("stats settings");
      while (line.startsWith("STAT ") && !line.startsWith(field)) {
        line = session.readResponseLine();
      }
      return line.startsWith(field)
          ? OptionalLong.of(Long.parseLong(line.substring(field.length())))
          : OptionalLong.empty();
    } catch (UnsupportedCommandException e) {
      return OptionalLong.empty();
    }
  }

  /**
   * Returns the item keys that start with {@code prefix}. The caller must close the stream.
   *
   * <p>The keys are spooled to a temporary file. A listing may not fit in memory, and a slow
   * consumer would block the crawler, along with any server thread that requests another listing.
   */
  Stream<byte[]> listItemKeys(byte[] prefix) {
    try {
      FileChannel file =
          FileChannel.open(Files.createTempFile("ring-keys", null), READ, WRITE, DELETE_ON_CLOSE);
      try {
        Writer out = new BufferedWriter(Channels.newWriter(file, ISO_8859_1));
        dumpItemKeys(new String(prefix, ISO_8859_1), out);
        out.flush();
        return new BufferedReader(Channels.newReader(file.position(0), ISO_8859_1))
            .lines()
            .map(itemKey -> itemKey.getBytes(ISO_8859_1))
            .onClose(() -> closeUnchecked(file));
      } catch (IOException | RuntimeException e) {
        closeUnchecked(file);
        throw e;
      }
    } catch (IOException e) {
      throw new StoreException(
          "cannot write the keys of node \"" + nodeName + "\" to a temporary file: " + e, e);
    }
  }

  private void dumpItemKeys(String prefix, Writer out) throws IOException {
    // Only the crawl in hash table order never skips an item that is accessed concurrently.
    String command = "lru_crawler metadump hash";
    try (TextSession session = new TextSession()) {
      session.connection.getSocket().extendTimeout(CRAWLER_TIMEOUT_NANOS);
      long deadlineNanos = System.nanoTime() + CRAWLER_TIMEOUT_NANOS;
      String line = session.sendCommand(command);
      while (isBusy(line) && System.nanoTime() - deadlineNanos < 0 && sleepBeforeRetry()) {
        line = session.sendCommand(command);
      }
      if (line.equals("OK")) { // Sent first by memcached 1.6.43 and later.
        line = session.readResponseLine();
      }
      for (; !line.equals("END"); line = session.readResponseLine()) {
        String fields = stripPrefix("key=", line, command);
        String itemKey = URLDecoder.decode(fields.substring(0, fields.indexOf(' ')), ISO_8859_1);
        // Other clients can store binary keys with line breaks, which no encoded key contains.
        if (itemKey.startsWith(prefix) && itemKey.indexOf('\n') < 0 && itemKey.indexOf('\r') < 0) {
          out.append(itemKey).append('\n');
        }
      }
    }
  }

  private static boolean isBusy(String response) {
    return response.startsWith("BUSY") || response.startsWith("ERROR locked");
  }

  /** Sleeps for the retry interval. Returns false if the thread is interrupted. */
  private static boolean sleepBeforeRetry() {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(CRAWLER_RETRY_MILLIS));
    return !Thread.currentThread().isInterrupted();
  }

  private String stripPrefix(String prefix, String line, String command) {
    if (!line.startsWith(prefix)) {
      throw new StoreException(
          "node \"" + nodeName + "\" sent an unexpected response to \"" + command + "\": " + line);
    }
    return line.substring(prefix.length());
  }

  private static void closeUnchecked(Closeable resource) {
    try {
      resource.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The peer closed the connection in reply to a command, as twemproxy does. */
  private static final class UnsupportedCommandException extends StoreException {
    private static final long serialVersionUID = 1;

    UnsupportedCommandException(String nodeName, String command) {
      super(
          "node \""
              + nodeName
              + "\" closed the connection on the command \""
              + command
              + "\", as a proxy that does not support it does");
    }
  }

  /** A dedicated connection whose methods throw {@link StoreException}s. */
  private final class TextSession implements AutoCloseable {
    final MemcachedConnection connection;

    TextSession() {
      try {
        connection = client.openDedicatedConnection();
      } catch (IOException e) {
        throw client.translateFailure(e);
      }
    }

    /** Sends {@code command} and returns the first line of the response. */
    String sendCommand(String command) {
      try {
        return connection.stream.sendCommand(command);
      } catch (EOFException e) {
        throw new UnsupportedCommandException(nodeName, command.split(" ", 2)[0]);
      } catch (IOException e) {
        throw client.translateFailure(e);
      }
    }

    String readResponseLine() {
      try {
        return connection.stream.readLine();
      } catch (IOException e) {
        throw client.translateFailure(e);
      }
    }

    @Override
    public void close() {
      connection.getSocket().close();
    }
  }
}
