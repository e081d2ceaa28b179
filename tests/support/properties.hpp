// Seeded property tests.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace mvnsim::test {

template <class Property>
void holds(Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = 300;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << result;
}

}  // namespace mvnsim::test
