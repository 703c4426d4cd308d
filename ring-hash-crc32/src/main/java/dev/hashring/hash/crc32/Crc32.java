package dev.hashring.hash.crc32;

import com.google.auto.service.AutoService;
import dev.hashring.api.HashFunction;
import java.util.zip.CRC32;

/** The unsigned CRC-32 checksum of zlib. On the {@code ring} circle similar keys cluster. */
@AutoService(HashFunction.class)
public final class Crc32 implements HashFunction {
  @Override
  public String name() {
    return "crc32";
  }

  @Override
  public int bits() {
    return Integer.SIZE;
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, offset, length);
    return crc.getValue();
  }

  @Override
  public long hash(long key) {
    CRC32 crc = new CRC32();
    for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
      crc.update((int) (key >>> shift));
    }
    return crc.getValue();
  }
}
