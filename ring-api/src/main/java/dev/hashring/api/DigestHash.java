package dev.hashring.api;

import dev.hashring.api.internal.ObjectPool;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.security.DigestException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jspecify.annotations.Nullable;

/** A 64-bit hash made of the first eight bytes, big-endian, of one of the JDK's digests. */
public abstract class DigestHash implements HashFunction {
  private static final VarHandle BIG_ENDIAN =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private final String name;
  private final String algorithm;
  private final ObjectPool<BufferedDigest> digestPool;

  /** A digest, and a buffer for a {@code long} key or the digest's output. */
  private static final class BufferedDigest {
    final MessageDigest digest;
    final byte[] buffer;

    BufferedDigest(MessageDigest digest) {
      this.digest = digest;
      buffer = new byte[digest.getDigestLength()];
    }

    long hash(byte[] bytes, int offset, int length) {
      digest.update(bytes, offset, length);
      try {
        digest.digest(buffer, 0, buffer.length);
      } catch (DigestException e) {
        throw new IllegalStateException(e);
      }
      return (long) BIG_ENDIAN.get(buffer, 0);
    }
  }

  /**
   * Creates the hash.
   *
   * @param name the name for ring files
   * @param algorithm the name that {@link MessageDigest#getInstance(String)} takes
   */
  protected DigestHash(String name, String algorithm) {
    this.name = name;
    this.algorithm = algorithm;
    digestPool = new ObjectPool<>(() -> createDigest(algorithm));
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final int bits() {
    return Long.SIZE;
  }

  @Override
  public final boolean isWellMixed() {
    return true;
  }

  @Override
  public final long hash(byte[] bytes, int offset, int length) {
    ObjectPool.Handle<BufferedDigest> handle = digestPool.acquire();
    long hash = handle.value().hash(bytes, offset, length);
    handle.release();
    return hash;
  }

  @Override
  public final long hash(long key) {
    ObjectPool.Handle<BufferedDigest> handle = digestPool.acquire();
    byte[] bytes = handle.value().buffer;
    BIG_ENDIAN.set(bytes, 0, Long.reverseBytes(key));
    long hash = handle.value().hash(bytes, 0, Long.BYTES);
    handle.release();
    return hash;
  }

  /** Instances with the same name and algorithm are equal, regardless of their classes. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DigestHash that
        && name.equals(that.name)
        && algorithm.equals(that.algorithm);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  private static BufferedDigest createDigest(String algorithm) {
    try {
      return new BufferedDigest(MessageDigest.getInstance(algorithm));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(
          "digest algorithm " + algorithm + " is not available in this JVM", e);
    }
  }
}
