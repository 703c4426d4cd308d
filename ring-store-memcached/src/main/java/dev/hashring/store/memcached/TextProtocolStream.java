package dev.hashring.store.memcached;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.hashring.api.internal.transport.TimeoutSocket;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;

/**
 * Reads and writes the lines and data blocks of memcached's text protocol. Lines are in ISO 8859-1.
 * Not thread-safe.
 */
final class TextProtocolStream {
  private static final int BUFFER_BYTES = 16_384;
  private static final byte[] LINE_END = {'\r', '\n'};

  private final InputStream in;
  private final OutputStream out;
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private int position;
  private int limit;

  TextProtocolStream(TimeoutSocket socket) {
    in = socket.getInputStream();
    out = new BufferedOutputStream(socket.getOutputStream(), BUFFER_BYTES);
  }

  void writeLine(String line) throws IOException {
    writeBlock(line.getBytes(ISO_8859_1));
  }

  void writeBlock(byte[] data) throws IOException {
    out.write(data);
    out.write(LINE_END);
  }

  void flush() throws IOException {
    out.flush();
  }

  /** Sends {@code command}, and returns the first line of its response. */
  String sendCommand(String command) throws IOException {
    writeLine(command);
    flush();
    return readLine();
  }

  /** Reads a line, which ends in CRLF, or in LF within a metadump. */
  String readLine() throws IOException {
    int length = 0;
    while (true) {
      for (; position + length < limit; length++) {
        if (buffer[position + length] == '\n') {
          boolean hasReturn = length > 0 && buffer[position + length - 1] == '\r';
          String line = new String(buffer, position, length - (hasReturn ? 1 : 0), ISO_8859_1);
          position += length + 1;
          return line;
        }
      }
      fillBuffer();
    }
  }

  /** Reads a data block of {@code length} bytes, and its line end. */
  byte[] readBlock(int length) throws IOException {
    byte[] data = new byte[length];
    for (int offset = 0; offset < length; ) {
      if (position == limit) {
        fillBuffer();
      }
      int count = Math.min(length - offset, limit - position);
      System.arraycopy(buffer, position, data, offset, count);
      position += count;
      offset += count;
    }
    if (!readLine().isEmpty()) {
      throw new ProtocolException("a data block is longer than its stated " + length + " bytes");
    }
    return data;
  }

  /** Reads at least one more byte, and keeps the unread ones. */
  private void fillBuffer() throws IOException {
    limit -= position;
    System.arraycopy(buffer, position, buffer, 0, limit);
    position = 0;
    if (limit == buffer.length) {
      throw new ProtocolException("a response line exceeds " + BUFFER_BYTES + " bytes");
    }
    int count = in.read(buffer, limit, buffer.length - limit);
    if (count < 0) {
      throw new EOFException("the server closed the connection");
    }
    limit += count;
  }
}
