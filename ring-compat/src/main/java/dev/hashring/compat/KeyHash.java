package dev.hashring.compat;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.apache.commons.codec.digest.MurmurHash2;

/** The key hashes of the other programs, with their quirks: twemproxy reads bytes as signed. */
abstract class KeyHash implements HashFunction {
  private static final int FNV_64_BASIS = 0x84222325; // twemproxy keeps only the low 32 bits.
  private static final int FNV_64_PRIME = 0x1B3;
  private static final int FNV_32_BASIS = 0x811C9DC5;
  private static final int FNV_32_PRIME = 0x1000193;

  static final KeyHash MD5 =
      new KeyHash("md5", Integer.SIZE) {
        private final HashFunction digest = new DigestHash("md5", "MD5") {};

        @Override
        public long hash(byte[] bytes, int offset, int length) {
          return Long.reverseBytes(digest.hash(bytes, offset, length)) & 0xFFFFFFFFL;
        }
      };

  static final KeyHash CRC_32 = createCrc32("crc32");
  static final KeyHash CRC_32A = createCrc32("crc32a");

  /** Bits 16 to 30 of CRC-32, which twemproxy calls {@code crc32}. */
  static final KeyHash CRC_32_TRUNCATED =
      of32Bits(
          "crc32",
          (bytes, offset, length) -> (int) (CRC_32.hash(bytes, offset, length) >>> 16) & 0x7FFF);

  static final KeyHash CRC_16 = of32Bits("crc16", Crc16::hash);
  static final KeyHash HSIEH = of32Bits("hsieh", SuperFastHash::hash);
  static final KeyHash JENKINS = of32Bits("jenkins", Lookup3::hash);

  static final KeyHash FNV1_64 = createFnv("fnv1_64", FNV_64_BASIS, FNV_64_PRIME, false);
  static final KeyHash FNV1A_64 = createFnv("fnv1a_64", FNV_64_BASIS, FNV_64_PRIME, true);
  static final KeyHash FNV1_32 = createFnv("fnv1_32", FNV_32_BASIS, FNV_32_PRIME, false);
  static final KeyHash FNV1A_32 = createFnv("fnv1a_32", FNV_32_BASIS, FNV_32_PRIME, true);

  static final KeyHash ONE_AT_A_TIME =
      new KeyHash("one_at_a_time", Integer.SIZE) {
        @Override
        public long hash(byte[] bytes, int offset, int length) {
          int hash = 0;
          for (int i = offset; i < offset + length; i++) {
            hash += bytes[i];
            hash += hash << 10;
            hash ^= hash >>> 6;
          }
          hash += hash << 3;
          hash ^= hash >>> 11;
          return Integer.toUnsignedLong(hash + (hash << 15));
        }
      };

  static final KeyHash MURMUR2_32 =
      new KeyHash("murmur", Integer.SIZE) {
        @Override
        public long hash(byte[] bytes, int offset, int length) {
          return Integer.toUnsignedLong(
              MurmurHash2.hash32(alignToStart(bytes, offset, length), length, 0xDEADBEEF * length));
        }
      };

  static final KeyHash MURMUR2_64 =
      new KeyHash("MURMUR_HASH", Long.SIZE) {
        @Override
        public long hash(byte[] bytes, int offset, int length) {
          return MurmurHash2.hash64(alignToStart(bytes, offset, length), length, 0x1234ABCD);
        }
      };

  static final KeyHash MURMUR3_128 =
      new KeyHash("murmur3_128", Long.SIZE) {
        @Override
        public long hash(byte[] bytes, int offset, int length) {
          return LazyHashers.MURMUR3.hashBytesToLong(bytes, offset, length);
        }

        @Override
        public long hash(long key) {
          return LazyHashers.MURMUR3.hashLongToLong(key);
        }
      };

  static final KeyHash XXH64 =
      new KeyHash("xxh64", Long.SIZE) {
        @Override
        public long hash(byte[] bytes, int offset, int length) {
          return LazyHashers.XXH64.hashBytesToLong(bytes, offset, length);
        }

        @Override
        public long hash(long key) {
          return LazyHashers.XXH64.hashLongToLong(key);
        }
      };

  /** A 32-bit hash. */
  interface IntHash {
    int hash(byte[] bytes, int offset, int length);
  }

  /** Loads hash4j lazily. */
  private static final class LazyHashers {
    static final Hasher64 MURMUR3 = Hashing.murmur3_128();
    static final Hasher64 XXH64 = Hashing.xxh64();
  }

  private final String name;
  private final int bits;

  KeyHash(String name, int bits) {
    this.name = name;
    this.bits = bits;
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final int bits() {
    return bits;
  }

  /** Returns this hash as twemproxy applies it: the empty key is not hashed, and has position 0. */
  final KeyHash withZeroForEmptyKey() {
    KeyHash delegate = this;
    return new KeyHash(name, bits) {
      @Override
      public long hash(byte[] bytes, int offset, int length) {
        return length == 0 ? 0 : delegate.hash(bytes, offset, length);
      }
    };
  }

  /** Reads a little-endian int at {@code offset}. Bytes at or after {@code end} count as zero. */
  static int readIntLittleEndian(byte[] bytes, int offset, int end) {
    int word = 0;
    for (int i = Math.min(end, offset + Integer.BYTES) - 1; i >= offset; i--) {
      word = word << Byte.SIZE | Byte.toUnsignedInt(bytes[i]);
    }
    return word;
  }

  static KeyHash of32Bits(String name, IntHash function) {
    return new KeyHash(name, Integer.SIZE) {
      @Override
      public long hash(byte[] bytes, int offset, int length) {
        return Integer.toUnsignedLong(function.hash(bytes, offset, length));
      }
    };
  }

  private static KeyHash createCrc32(String name) {
    return new KeyHash(name, Integer.SIZE) {
      @Override
      public long hash(byte[] bytes, int offset, int length) {
        CRC32 crc = new CRC32();
        crc.update(bytes, offset, length);
        return crc.getValue();
      }
    };
  }

  private static KeyHash createFnv(String name, int basis, int prime, boolean xorFirst) {
    return new KeyHash(name, Integer.SIZE) {
      @Override
      public long hash(byte[] bytes, int offset, int length) {
        int hash = basis;
        for (int i = offset; i < offset + length; i++) {
          hash = xorFirst ? (hash ^ bytes[i]) * prime : (hash * prime) ^ bytes[i];
        }
        return Integer.toUnsignedLong(hash);
      }
    };
  }

  private static byte[] alignToStart(byte[] bytes, int offset, int length) {
    return offset == 0 ? bytes : Arrays.copyOfRange(bytes, offset, offset + length);
  }
}
