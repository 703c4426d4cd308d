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

/** The weighted ketama of libmemcached, which PHP's {@code OPT_LIBKETAMA_COMPATIBLE} selects. */
@AutoService(CircleProvider.class)
public final class LibmemcachedProvider extends CompatibleProvider {
  /** Called by the service loader. */
  public LibmemcachedProvider() {
    super("libmemcached", KeyHash.MD5, Map.of());
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    requirePositiveIntegerWeights(members);
  }

  @Override
  public List<Member> canonical(List<Member> members, Options options) {
    return members.stream().filter(Member::takesKeys).toList();
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    return Ketama.createCircle(
        members,
        Ketama::stripDefaultPort,
        Ketama.computeDigestCounts(members),
        Comparator.naturalOrder());
  }
}
