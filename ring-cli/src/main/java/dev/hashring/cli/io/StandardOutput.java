package dev.hashring.cli.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;

/** Buffered standard output in UTF-8. Discards all writes after a broken pipe. */
public final class StandardOutput extends OutputStream {
  private final OutputStream out;
  private final byte[] buffer = new byte[1 << 16];
  private int bufferedBytes;
  private boolean pipeClosed;

  public StandardOutput(OutputStream out) {
    this.out = out;
  }

  public void printLine(String line) {
    printLine(line.getBytes(UTF_8));
  }

  public void printLine(byte[] line) {
    write(line);
    write('\n');
  }

  @Override
  public void write(byte[] bytes) {
    write(bytes, 0, bytes.length);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    if (length > buffer.length - bufferedBytes) {
      flush();
    }
    if (length > buffer.length) {
      writeUnbuffered(bytes, offset, length);
    } else {
      System.arraycopy(bytes, offset, buffer, bufferedBytes, length);
      bufferedBytes += length;
    }
  }

  @Override
  public void write(int b) {
    if (bufferedBytes == buffer.length) {
      flush();
    }
    buffer[bufferedBytes++] = (byte) b;
  }

  @Override
  public void flush() {
    int pendingBytes = bufferedBytes;
    bufferedBytes = 0;
    writeUnbuffered(buffer, 0, pendingBytes);
  }

  /** Returns false after a broken pipe, so that the caller can stop producing output. */
  public boolean isWritable() {
    return !pipeClosed;
  }

  private void writeUnbuffered(byte[] bytes, int offset, int length) {
    try {
      if (!pipeClosed && length > 0) {
        out.write(bytes, offset, length);
      }
    } catch (IOException e) {
      // The JDK has no exception type for a broken pipe.
      pipeClosed = String.valueOf(e.getMessage()).contains("pipe");
      if (!pipeClosed) {
        throw new UncheckedIOException("cannot write to standard output: " + e.getMessage(), e);
      }
    }
  }
}
