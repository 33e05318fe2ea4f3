//! Plans on each day, as stacked bars.

use chrono::{Days, NaiveDate};
use strum::IntoEnumIterator;

use crate::review::Risk;

pub const DAYS: u32 = 30;
const LEFT: i64 = 44;
const STEP: i64 = 36;
const BAR: i64 = 24;
const TOP: i64 = 10;
const PLOT: i64 = 140;

pub struct Chart {
    pub width: i64,
    pub height: i64,
    pub left: i64,
    pub bar_width: i64,
    pub bars: Vec<Bar>,
    /// Each horizontal line's place and number.
    pub rules: Vec<(i64, i64)>,
    pub dates: Vec<(i64, String)>,
    pub totals: Vec<(Risk, i64)>,
}

pub struct Bar {
    pub x: i64,
    pub y: i64,
    pub height: i64,
    pub risk: Risk,
    pub title: String,
}

impl Chart {
    /// `counts` has days counted from `first`.
    pub fn new(first: NaiveDate, counts: &[(i32, Risk, i64)]) -> Self {
        let sum = |wanted: &dyn Fn(i32, Risk) -> bool| -> i64 {
            counts
                .iter()
                .filter(|(day, risk, _)| wanted(*day, *risk))
                .map(|(.., plans)| plans)
                .sum()
        };
        let busiest =
            counts.iter().map(|(day, ..)| sum(&|other, _| other == *day)).max().unwrap_or(0);
        let top = (busiest.max(1) + 1) / 2 * 2;
        let x = |day: i32| LEFT + (STEP - BAR) / 2 + STEP * i64::from(day);
        let y = |plans: i64| TOP + PLOT - PLOT * plans / top;
        let date = |day: i32| (first + Days::new(day as u64)).format("%-d %b").to_string();
        let bars = counts.iter().map(|&(day, risk, plans)| {
            let below = sum(&|other, graver| other == day && graver > risk);
            let title = format!("{}: {plans} at risk {risk}", date(day));
            let height = (y(below) - y(below + plans) - 1).max(1);
            Bar { x: x(day), y: y(below) - height, height, risk, title }
        });
        let totals = Risk::iter().rev().map(|risk| (risk, sum(&|_, other| other == risk)));
        Self {
            width: LEFT + STEP * i64::from(DAYS) + 4,
            height: TOP + PLOT + 22,
            left: LEFT,
            bar_width: BAR,
            bars: bars.collect(),
            rules: [0, top / 2, top].map(|plans| (y(plans), plans)).into(),
            dates: (0..DAYS as i32)
                .rev()
                .step_by(4)
                .map(|day| (x(day) + BAR / 2, date(day)))
                .collect(),
            totals: totals.filter(|(_, total)| *total > 0).collect(),
        }
    }
}
