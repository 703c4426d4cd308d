package dev.hashring.hash.sha1;

import com.google.auto.service.AutoService;
import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;

/** The first eight bytes of SHA-1, big-endian. */
@AutoService(HashFunction.class)
public final class Sha1 extends DigestHash {
  /** Called by the service loader. */
  public Sha1() {
    super("sha1", "SHA-1");
  }
}
