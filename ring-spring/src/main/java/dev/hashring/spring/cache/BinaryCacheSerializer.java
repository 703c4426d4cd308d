package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.KryoBufferOverflowException;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.util.Pool;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The default serializer. It reproduces an object graph exactly: every field, including private,
 * final and transient ones, with shared references and cycles. It ignores annotations, and calls no
 * constructor of a trusted class except a record's canonical one.
 *
 * <p>It reads and writes only the JDK's values and collections, a few types of Spring and Kotlin,
 * and the classes of the trusted packages. An entry is unreadable if a class in it has changed its
 * fields or supertypes. {@link RingCacheManager} does not cache a value that this serializer
 * rejects, and logs the reason once. Thread-safe.
 */
public final class BinaryCacheSerializer implements CacheSerializer {
  private static final int MAX_BYTES = 64 << 20;
  private static final int MAX_POOL_SIZE = 64;

  /** The first byte of an entry. No JSON document, and no UTF-8 string, begins with it. */
  private static final byte FORMAT_VERSION = (byte) 0x81;

  /** The format version, followed by a CRC-32C of the payload. */
  private static final int HEADER_LENGTH = 1 + Integer.BYTES;

  /** An instance that throws is discarded, because it keeps the state of an incomplete graph. */
  private final Pool<GraphKryo> pool;

  /**
   * Creates a serializer that loads classes with the current thread's context class loader.
   *
   * @param trustedPackages the packages, each with its subpackages, whose classes may be cached
   */
  public BinaryCacheSerializer(Collection<String> trustedPackages) {
    this(trustedPackages, ClassUtils.getDefaultClassLoader());
  }

  BinaryCacheSerializer(Collection<String> trustedPackages, @Nullable ClassLoader classLoader) {
    var registry = new SerializerRegistry(new TrustedClasses(trustedPackages), classLoader);
    pool =
        new Pool<>(/* threadSafe= */ true, /* softReferences= */ false, MAX_POOL_SIZE) {
          @Override
          protected GraphKryo create() {
            return new GraphKryo(registry);
          }
        };
  }

  /**
   * {@inheritDoc}
   *
   * @throws IllegalArgumentException if {@code value} cannot be reproduced exactly
   */
  @Override
  public byte[] serialize(@Nullable Object value) {
    try {
      Output output = new Output(256, MAX_BYTES);
      output.setPosition(HEADER_LENGTH);
      GraphKryo kryo = pool.obtain();
      kryo.writeGraph(output, value);
      pool.free(kryo);
      byte[] bytes = output.toBytes();
      ByteBuffer.wrap(bytes).put(FORMAT_VERSION).putInt(computeChecksum(bytes));
      deserialize(bytes); // Detects cycles and record constructors that prevent an exact copy.
      return bytes;
    } catch (UncacheableValueException e) {
      throw e;
    } catch (KryoBufferOverflowException e) {
      throw new UncacheableValueException(
          "the value exceeds the limit of "
              + (MAX_BYTES >> 20)
              + " MiB; cache it in smaller parts");
    } catch (RuntimeException e) {
      if (e.getCause() instanceof UncacheableValueException wrappedByKryo) {
        throw wrappedByKryo;
      }
      var exception =
          new UncacheableValueException(
              "copying the value threw "
                  + e.getClass().getName()
                  + "; return a record with the data that callers need");
      exception.initCause(e);
      throw exception;
    }
  }

  @Override
  public @Nullable Object deserialize(byte[] bytes) {
    if (bytes.length <= HEADER_LENGTH
        || bytes.length > MAX_BYTES
        || bytes[0] != FORMAT_VERSION
        || ByteBuffer.wrap(bytes).getInt(1) != computeChecksum(bytes)) {
      throw new IllegalArgumentException("the entry has another format, or is corrupt");
    }
    GraphKryo kryo = pool.obtain();
    // Kryo's Input may modify its buffer temporarily, and callers may share the array.
    Object value =
        kryo.readGraph(new Input(Arrays.copyOfRange(bytes, HEADER_LENGTH, bytes.length)));
    pool.free(kryo);
    return value;
  }

  private static int computeChecksum(byte[] entry) {
    CRC32C checksum = new CRC32C();
    checksum.update(entry, HEADER_LENGTH, entry.length - HEADER_LENGTH);
    return (int) checksum.getValue();
  }
}
