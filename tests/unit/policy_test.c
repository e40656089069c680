#include "support.h"

#include "http/policy.h"

static void test_default_permits_only_public_addresses(void **state)
{
    struct policy *policy = policy_new();
    for (const char *const *address = STRING_LIST(
             "127.0.0.1", "127.255.255.255", "0.0.0.0", "10.1.2.3", "172.16.0.0", "172.31.255.255", "192.168.1.1",
             "169.254.1.1", "100.64.0.1", "198.19.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1",
             "fd00::1", "ff02::1", "::ffff:127.0.0.1", "::ffff:10.0.0.1", "::127.0.0.1", "64:ff9b::10.0.0.1",
             "2002:a00:1::", "2001::1", "2001:db8::1", "localhost", "", "fe80::1%eth0");
         *address; address++)
        if (policy_permits(policy, *address, 80))
            fail_msg("%s passes", *address);
    for (const char *const *address =
             STRING_LIST("9.255.255.255", "11.0.0.0", "172.15.255.255", "172.32.0.0", "100.128.0.0", "223.255.255.255",
                         "::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2600::1", "2001:200::1");
         *address; address++)
        if (!policy_permits(policy, *address, 80))
            fail_msg("%s is refused", *address);
    policy_free(policy);
}

static void test_rule_permits_only_its_range_and_port(void **state)
{
    struct policy *policy = policy_new();
    for (const char *const *rule =
             STRING_LIST("127.0.0.1:9000", "10.16.0.0/12", "[::1]:80", "FD00::/9", "[fe80::]/10:81");
         *rule; rule++)
        assert_true(policy_allow(policy, *rule, nullptr));
    assert_true(policy_permits(policy, "127.0.0.1", 9000) && policy_permits(policy, "::ffff:127.0.0.1", 9000));
    assert_false(policy_permits(policy, "127.0.0.1", 9001) || policy_permits(policy, "127.0.0.2", 9000));
    assert_true(policy_permits(policy, "10.31.255.255", 1));
    assert_false(policy_permits(policy, "10.32.0.0", 1) || policy_permits(policy, "10.15.255.255", 1));
    assert_true(policy_permits(policy, "::1", 80) && policy_permits(policy, "fd7f::1", 5) &&
                policy_permits(policy, "fe80::2", 81));
    assert_false(policy_permits(policy, "::1", 81) || policy_permits(policy, "fd80::1", 5) ||
                 policy_permits(policy, "fe80::2", 80));

    GError *error = nullptr;
    for (const char *const *rule = STRING_LIST("", "localhost", "10.0.0.0/33", "10.0.0", "::1/129", "10.0.0.1:0",
                                               "10.0.0.1:65536", "10.0.0.1:", "10.0.0.1/", "10.0.0.1 x");
         *rule; rule++) {
        assert_false(policy_allow(policy, *rule, &error));
        assert_error_contains(&error, "ADDRESS[/BITS][:PORT]");
    }
    policy_free(policy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_default_permits_only_public_addresses),
        cmocka_unit_test(test_rule_permits_only_its_range_and_port),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
