package dev.hashring.compat;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The {@code KetamaNodeLocator} of spymemcached. */
@AutoService(CircleProvider.class)
public final class SpymemcachedProvider extends CompatibleProvider {
  private static final String WEIGHTED = "weighted";

  /** Called by the service loader. */
  public SpymemcachedProvider() {
    super("spymemcached", KeyHash.MD5, Map.of("KETAMA_HASH", KeyHash.MD5));
  }

  @Override
  public Set<String> options() {
    return Set.of(WEIGHTED);
  }

  @Override
  public Map<String, ?> checkOptions(Options options) {
    return Map.of(WEIGHTED, options.flag(WEIGHTED, false));
  }

  @Override
  public boolean allowsDown() {
    return false;
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    boolean weighted = options.flag(WEIGHTED, false);
    requireIntegerWeights(members);
    rejectWeights(
        members,
        weight -> !weighted && weight != 1,
        "supports weights only with the option \"weighted\": true");
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    return Ketama.createCircle(
        members,
        name -> name,
        options.flag(WEIGHTED, false)
            ? Ketama.computeDigestCounts(members)
            : member -> Ketama.DIGESTS_PER_SERVER,
        Comparator.reverseOrder());
  }
}
