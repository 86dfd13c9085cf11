//! Which cards should be up, and what to change so that they are.

use std::collections::{BTreeMap, BTreeSet};

use countersign_platform::notifications::NoticeId;
use countersign_policy::PlanId;

use super::card::{Card, Matter};

/// More cards than this collapse into one.
const SEPARATE_LIMIT: usize = 5;
/// Outcomes that nobody has dismissed are forgotten beyond this many.
const OUTCOME_LIMIT: usize = 100;

#[derive(Default)]
pub struct Board {
    /// The oldest first.
    cards: Vec<(PlanId, Card)>,
    remark: Option<Card>,
    posted: BTreeMap<Slot, Posted>,
    /// The slots to post again, even if unchanged or dismissed.
    due: BTreeSet<Slot>,
}

/// A place that holds one notification.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Plan(PlanId),
    /// Live and ended plans collapse apart, so that old outcomes never hide an Approve button.
    ManyLive,
    ManyEnded,
    Remark,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    Withdraw(NoticeId),
    /// `news` is false when the card only rewords the one before it.
    Post {
        slot: Slot,
        card: Card,
        replaces: Option<NoticeId>,
        news: bool,
    },
}

struct Posted {
    card: Card,
    /// There is none once the notification is off the screen, or if it never got there.
    id: Option<NoticeId>,
    was_taken: bool,
}

impl Board {
    /// Sets a plan's card. An outcome counts only for a plan that is on the board.
    pub fn set(&mut self, plan: &PlanId, card: Option<Card>) {
        match (self.cards.iter_mut().find(|(id, _)| id == plan), card) {
            (_, None) => self.cards.retain(|(id, _)| id != plan),
            (Some((_, place)), Some(card)) => *place = card,
            (None, Some(card)) if card.matter == Matter::Outcome => {}
            (None, Some(card)) => self.cards.push((plan.clone(), card)),
        }
        let surplus = self.group(true).into_iter().rev().nth(OUTCOME_LIMIT);
        if let Some(oldest) = surplus.map(|(id, _)| id.clone()) {
            self.set(&oldest, None);
        }
    }

    pub fn set_remark(&mut self, card: Card) {
        self.remark = Some(card);
        self.due.insert(Slot::Remark);
    }

    /// Brings a live plan's card up again.
    pub fn remind(&mut self, plan: &PlanId) {
        if self.live_plans().contains(plan) {
            self.due.extend([Slot::Plan(plan.clone()), Slot::ManyLive]);
        }
    }

    pub fn live_plans(&self) -> Vec<PlanId> {
        self.group(false).into_iter().map(|(id, _)| id.clone()).collect()
    }

    /// The notifications that are on the screen.
    pub fn ids(&self) -> Vec<NoticeId> {
        self.posted.values().filter_map(|posted| posted.id.clone()).collect()
    }

    /// What to do now. Report each post with [`Self::record`].
    pub fn moves(&mut self) -> Vec<Move> {
        let wanted = self.wanted();
        let is_unwanted = |slot: &Slot| !wanted.iter().any(|(it, _)| it == slot);
        let gone = self.posted.extract_if(.., |slot, _| is_unwanted(slot));
        let mut moves: Vec<Move> = gone.filter_map(|(_, it)| it.id).map(Move::Withdraw).collect();
        for (slot, card) in wanted {
            let before = self.posted.get(&slot);
            let replaces = before.and_then(|it| it.id.clone());
            let news =
                self.due.contains(&slot) || before.is_none_or(|it| it.card.matter != card.matter);
            if news || (replaces.is_some() && before.is_some_and(|it| it.card != card)) {
                moves.push(Move::Post { slot, card, replaces, news });
            }
        }
        self.due.clear();
        moves
    }

    /// `id` is absent when the system did not take the notification.
    pub fn record(&mut self, slot: Slot, card: Card, id: Option<NoticeId>) {
        self.posted.insert(slot, Posted { card, was_taken: id.is_some(), id });
    }

    /// The notification has left the screen. An outcome or a remark is then over.
    pub fn dismiss(&mut self, id: &NoticeId) {
        let mut posted = self.posted.iter_mut();
        let Some((slot, posted)) = posted.find(|(_, it)| it.id.as_ref() == Some(id)) else {
            return;
        };
        posted.id = None;
        let is_over = |plan: &PlanId| match slot {
            Slot::Plan(id) => id == plan && posted.card.matter == Matter::Outcome,
            Slot::ManyEnded => true,
            Slot::ManyLive | Slot::Remark => false,
        };
        self.cards.retain(|(plan, card)| card.matter != Matter::Outcome || !is_over(plan));
        self.remark.take_if(|_| *slot == Slot::Remark);
    }

    /// What another service showed is gone, and what none took can be tried again. What the
    /// person dismissed stays away: some services end and start again whenever they are idle.
    pub fn change_service(&mut self, service: Option<&str>) {
        let missing = self.posted.iter().filter(|(_, posted)| match &posted.id {
            Some(id) => Some(id.service()) != service,
            None => !posted.was_taken && service.is_some(),
        });
        self.due.extend(missing.map(|(slot, _)| slot.clone()));
    }

    fn wanted(&self) -> Vec<(Slot, Card)> {
        let mut wanted = Vec::new();
        for (many, cards) in
            [(Slot::ManyEnded, self.group(true)), (Slot::ManyLive, self.group(false))]
        {
            if cards.len() > SEPARATE_LIMIT {
                wanted.push((many, Card::of_several(&cards)));
            } else {
                let each = cards.into_iter();
                wanted.extend(each.map(|(id, card)| (Slot::Plan(id.clone()), card.clone())));
            }
        }
        wanted.extend(self.remark.clone().map(|card| (Slot::Remark, card)));
        wanted
    }

    fn group(&self, ended: bool) -> Vec<(&PlanId, &Card)> {
        let cards = self.cards.iter().map(|(id, card)| (id, card));
        cards.filter(|(_, card)| (card.matter == Matter::Outcome) == ended).collect()
    }
}
