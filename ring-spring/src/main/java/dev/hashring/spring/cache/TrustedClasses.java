package dev.hashring.spring.cache;

import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The allowlist of class names in entries. It decides by name, so no other class is loaded. */
final class TrustedClasses {
  /** The JDK's classes that Jackson creates from their content with no side effect. */
  private static final Pattern JSON_DEFAULTS =
      Pattern.compile(
          "java\\.(lang\\.(Object|String|Boolean|Character|Number|Byte|Short|Integer|Long|Float|Double)"
              + "|math\\.Big(Integer|Decimal)|time\\.\\w+|net\\.URI|sql\\.(Date|Time|Timestamp)"
              + "|util\\.(UUID|Date|Locale|Currency|Optional(Int|Long|Double)?"
              + "|(concurrent\\.)?\\w*(Collection|List|Set|Map|Deque)))");

  /**
   * The data classes of Spring and Kotlin, and the JDK's names. A JDK class is instantiated only if
   * it is an enum or has a serializer of its own, never from its fields.
   */
  private static final Pattern BINARY_DEFAULTS =
      Pattern.compile(
          "(java|sun\\.nio\\.cs|sun\\.util\\.calendar)\\..+"
              + "|org\\.springframework\\.(cache\\.support\\.NullValue|data\\.domain\\.[\\w$]+"
              + "|util\\.(LinkedCaseInsensitiveMap|LinkedMultiValueMap|MultiValueMapAdapter)"
              + "|security\\.core\\.(GrantedAuthority|authority\\.(Simple|Factor)GrantedAuthority"
              + "|userdetails\\.User(\\$AuthorityComparator)?))"
              + "|kotlin\\.(Pair|Triple|Unit|U(Byte|Short|Int|Long)|uuid\\.Uuid|time\\.(Duration|Instant)"
              + "|ranges\\.\\w+|collections\\.(Empty\\w+|ArrayDeque|builders\\.\\w+Builder))");

  private static final Pattern ARRAY = Pattern.compile("\\[+(?:[ZBCSIJFD]|L(.+);)");

  private final List<String> prefixes;

  TrustedClasses(Collection<String> packages) {
    prefixes = packages.stream().map(name -> name + ".").toList();
  }

  /** Returns whether {@link JsonCacheSerializer} may use the class that has a binary name. */
  boolean allowsJson(String className) {
    return allows(className, JSON_DEFAULTS);
  }

  /** Returns whether {@link BinaryCacheSerializer} may load the class that has a binary name. */
  boolean allowsBinary(String className) {
    return allows(className, BINARY_DEFAULTS);
  }

  static String formatRejection(String className) {
    return className
        + " is not trusted as a cached value; if anyone who can write to the servers may create its instances, add its package to ring.cache.trusted-packages";
  }

  private boolean allows(String className, Pattern defaults) {
    if (className.startsWith("[")) {
      Matcher array = ARRAY.matcher(className);
      return array.matches() && (array.group(1) == null || allows(array.group(1), defaults));
    }
    return prefixes.stream().anyMatch(className::startsWith)
        || defaults.matcher(className).matches();
  }
}
