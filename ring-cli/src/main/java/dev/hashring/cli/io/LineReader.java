package dev.hashring.cli.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * Reads UTF-8 lines as byte ranges, in constant memory. LF, CRLF and CR all terminate a line.
 * Byte-order marks and lines that contain only spaces and tabs are skipped.
 */
public final class LineReader {
  private static final int MAX_LINE_BYTES = 8 << 20;

  private static final byte[] BOM = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

  private final String inputName;
  private final InputStream in;
  private final LongConsumer beforeRead;
  private final CharsetDecoder strictDecoder = UTF_8.newDecoder();
  private final CharBuffer scratchChars = CharBuffer.allocate(1024);
  private byte[] buffer = new byte[1 << 16];
  private int lineStart;
  private int lineEnd;
  private int nextLineStart;
  private int limit;
  private long lineNumber;
  private long bytesRead;
  private boolean afterCarriageReturn;
  private boolean endOfInput;

  /** Calls {@code beforeRead} with the count of bytes read so far, before each blocking read. */
  public LineReader(String inputName, InputStream in, LongConsumer beforeRead) {
    this.inputName = inputName;
    this.in = in;
    this.beforeRead = beforeRead;
  }

  /** Advances to the next line, and returns false at the end of the input. */
  public boolean nextLine() {
    while (nextLineStart < limit || !endOfInput) {
      boolean isAscii = findLineEnd();
      boolean isLfOfCrLf =
          afterCarriageReturn && lineStart == lineEnd && lineEnd < limit && buffer[lineEnd] == '\n';
      afterCarriageReturn = lineEnd < limit && buffer[lineEnd] == '\r';
      nextLineStart = Math.min(lineEnd + 1, limit);
      lineNumber += isLfOfCrLf ? 0 : 1;
      if (!isAscii) {
        skipBomAndValidate();
      }
      if (!isBlank()) {
        return true;
      }
    }
    return false;
  }

  /** Returns the array that contains the current line. Valid until {@link #nextLine} is called. */
  public byte[] getBuffer() {
    return buffer;
  }

  public int getOffset() {
    return lineStart;
  }

  public int getLength() {
    return lineEnd - lineStart;
  }

  public String getString() {
    return new String(buffer, lineStart, lineEnd - lineStart, UTF_8);
  }

  /** Creates an exception whose message is the current line's location and {@code reason}. */
  public IllegalArgumentException createException(String reason) {
    return new IllegalArgumentException(formatLocation() + ": " + reason);
  }

  /** Returns the input name and the current line number. */
  String formatLocation() {
    return inputName + ", line " + lineNumber;
  }

  /** Returns whether the line starts or ends with a space or a tab. */
  boolean hasSurroundingWhitespace() {
    return isSpaceOrTab(buffer[lineStart]) || isSpaceOrTab(buffer[lineEnd - 1]);
  }

  private boolean isBlank() {
    int i = lineStart;
    while (i < lineEnd && isSpaceOrTab(buffer[i])) {
      i++;
    }
    return i == lineEnd;
  }

  private static boolean isSpaceOrTab(byte b) {
    return b == ' ' || b == '\t';
  }

  /** Sets the bounds of the next line, and returns whether it is ASCII without NUL bytes. */
  private boolean findLineEnd() {
    boolean isAscii = true;
    lineStart = nextLineStart;
    for (int i = lineStart; ; ) {
      for (; i < limit; i++) {
        byte b = buffer[i];
        if (b <= '\r') {
          if (b == '\n' || b == '\r') {
            lineEnd = i;
            return isAscii;
          }
          isAscii &= b > 0;
        }
      }
      if (endOfInput) {
        lineEnd = i;
        return isAscii;
      }
      i -= lineStart;
      fillBuffer();
    }
  }

  private void fillBuffer() {
    if (lineStart > 0) {
      System.arraycopy(buffer, lineStart, buffer, 0, limit - lineStart);
      limit -= lineStart;
      lineStart = 0;
    }
    if (limit > MAX_LINE_BYTES) {
      lineNumber++;
      throw createException("longer than 8 MB");
    }
    if (limit == buffer.length) {
      buffer = Arrays.copyOf(buffer, Math.min(2 * limit, MAX_LINE_BYTES + 1));
    }
    beforeRead.accept(bytesRead);
    try {
      int byteCount = in.read(buffer, limit, buffer.length - limit);
      endOfInput = byteCount < 0;
      limit += Math.max(0, byteCount);
      bytesRead += Math.max(0, byteCount);
    } catch (IOException e) {
      throw new IllegalArgumentException(inputName + ": cannot be read: " + e.getMessage(), e);
    }
  }

  private void skipBomAndValidate() {
    // A byte-order mark can start any line, because files are often concatenated.
    if (Arrays.equals(
        buffer, lineStart, Math.min(lineEnd, lineStart + BOM.length), BOM, 0, BOM.length)) {
      lineStart += BOM.length;
    }
    ByteBuffer line = ByteBuffer.wrap(buffer, lineStart, lineEnd - lineStart);
    strictDecoder.reset();
    CoderResult result;
    do {
      result = strictDecoder.decode(line, scratchChars.clear(), true);
    } while (result.isOverflow());
    if (result.isError()) {
      throw createException("not UTF-8; save the file as UTF-8");
    }
    for (int i = lineStart; i < lineEnd; i++) {
      if (buffer[i] == 0) {
        throw createException("contains a NUL byte, which suggests UTF-16; save the file as UTF-8");
      }
    }
  }
}
