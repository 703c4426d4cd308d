package dev.hashring.compat;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import java.util.List;
import java.util.Map;

/** Guava's {@code Hashing.consistentHash}, with members as buckets in list order. */
@AutoService(CircleProvider.class)
public final class JumpProvider extends CompatibleProvider {
  /** Called by the service loader. */
  public JumpProvider() {
    super("jump", KeyHash.MURMUR3_128, Map.of());
  }

  @Override
  public boolean allowsDown() {
    return false;
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    rejectWeights(members, weight -> weight != 1, "has equal buckets and requires weight 1");
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    return new JumpCircle(members.size());
  }
}
