package dev.hashring.hash.md5;

import com.google.auto.service.AutoService;
import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;

/** The first eight bytes of MD5, big-endian. */
@AutoService(HashFunction.class)
public final class Md5 extends DigestHash {
  /** Called by the service loader. */
  public Md5() {
    super("md5", "MD5");
  }
}
