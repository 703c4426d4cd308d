package dev.hashring.core.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/** Encodes and decodes the records that the cache keeps on its servers, and hashes them. */
final class RecordCodec {
  private static final int FORMAT_VERSION = 1;
  private static final HashFunction SHA_256 = new DigestHash("sha256", "SHA-256") {};

  /** Writes a value's fields. */
  interface Encoder<T> {
    void write(T value, DataOutputStream out) throws IOException;
  }

  /** Reads a value's fields. */
  interface Decoder<T> {
    T read(DataInputStream in) throws IOException;
  }

  private RecordCodec() {}

  /** Compresses the fields, because a log repeats the same servers in each topology. */
  static <T> byte[] encode(T value, Encoder<T> encoder) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(bytes)))) {
      out.writeByte(FORMAT_VERSION);
      encoder.write(value, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Returns null if {@code bytes} is null or malformed. */
  static <T> @Nullable T decode(byte @Nullable [] bytes, Decoder<T> decoder) {
    if (bytes == null) {
      return null;
    }
    try (InputStream inflater = new InflaterInputStream(new ByteArrayInputStream(bytes))) {
      DataInputStream in = new DataInputStream(new ByteArrayInputStream(inflater.readAllBytes()));
      return in.readByte() == FORMAT_VERSION ? decoder.read(in) : null;
    } catch (IOException e) {
      return null;
    }
  }

  static <T> void writeList(Collection<T> values, DataOutputStream out, Encoder<T> encoder)
      throws IOException {
    out.writeInt(values.size());
    for (T value : values) {
      encoder.write(value, out);
    }
  }

  static <T> List<T> readList(DataInputStream in, Decoder<T> decoder) throws IOException {
    List<T> values = new ArrayList<>();
    for (int remaining = in.readInt(); remaining > 0; remaining--) {
      values.add(decoder.read(in));
    }
    return List.copyOf(values);
  }

  /** Unlike {@link DataOutputStream#writeUTF}, this has no length limit. */
  static void writeString(String value, DataOutputStream out) throws IOException {
    byte[] bytes = value.getBytes(UTF_8);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  static String readString(DataInputStream in) throws IOException {
    return new String(in.readNBytes(in.readInt()), UTF_8);
  }

  static long hash(byte[] bytes) {
    return SHA_256.hash(bytes, 0, bytes.length);
  }

  /** Returns a hash of the string forms of {@code fields}, which must be equal in every process. */
  static long hashFields(Object... fields) {
    return SHA_256.hash(Arrays.toString(fields));
  }
}
